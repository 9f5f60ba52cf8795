// What is borrowed and what is refused, on made-up processes. Context N is compiled at time N.
#include "tests/unit/helpers/testing.h"

#include "collections/borrow/borrow_index.h"
#include "jitiface/context/marshal.h"
#include "jitiface/context/walk.h"
#include "jitiface/description/catalog.h"
#include "support/random.h"

#include <stdio.h>
#include <unistd.h>

#define REFUSED UINT64_MAX

enum {
    CONTEXTS = 9,
    MAX_ENTRIES = 16,
    CLASS = 0x1000,
    METHOD = 0x2000,
    DYNAMIC_SCOPE = 0x3001,
};

static struct world {
    struct process process;
    struct context contexts[1 + CONTEXTS];
    struct arena arena;
    struct error error;
    char paths[2][32];
} world;

static struct key question(const char *query, uint64_t a, uint64_t b, uint64_t c)
{
    const struct query *found = interface_query(world.process.interface, query);
    const uint64_t words[] = {a, b, c};
    return key_of_words(found->index, arena_copy(&world.arena, words, sizeof words), found->parameter_count);
}

static void told(uint32_t index, struct key key, uint64_t answer)
{
    struct context *context = &world.contexts[index];
    bool is_query = world.process.interface->queries.items[key.query].traits.role == ROLE_QUERY;
    context->entries[context->count++] = entry_of_words(key, &answer, is_query, &world.arena);
    context->own_count = context->count;
}

static void set_request(uint32_t index, uint64_t scope)
{
    const struct interface *interface = world.process.interface;
    uint8_t *info = arena_allocate(&world.arena, interface->fields.CORINFO_METHOD_INFO_ftn.owner_size, 1);
    field_write(interface->fields.CORINFO_METHOD_INFO_ftn, info, 0x9000 + 8 * index);
    memcpy(info + abi_field(abi_struct(&interface->abi, "CORINFO_METHOD_INFO"), "scope")->offset, &scope, sizeof scope);
    uint64_t flags = 0, frame[FRAME_WORDS] = {0, as_word(info), as_word(&flags)};
    world.contexts[index].entries[0] =
        entry_of_call(&(struct call){interface, interface->request, frame, NULL}, &world.arena);
}

static void empty_contexts(void)
{
    for (uint32_t index = 1; index <= CONTEXTS; index++) {
        world.contexts[index] = (struct context){
            &world.process, arena_new(&world.arena, const struct entry *, MAX_ENTRIES), .count = 1, .own_count = 1};
        set_request(index, 0x3000);
    }
}

static int set_up(__attribute__((unused)) void **state)
{
    world = (struct world){.paths = {"/tmp/borrow-XXXXXX", "/tmp/borrow-XXXXXX"}};
    for (size_t i = 0; i < COUNT_OF(world.paths); i++)
        (void)close(mkstemp(world.paths[i]));
    const char *net10 = builtin_abi_for("7a8cbc56-9e19-4321-80b9-a0d2c578c945");
    world.process = (struct process){.identity = {1, 2},
                                     interface_from_abi(net10, &world.error),
                                     {.architecture = ARCHITECTURE_X64, .os = TARGET_OS_UNIX},
                                     .jit_name = "jit"};
    empty_contexts();
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    for (size_t i = 0; i < COUNT_OF(world.paths); i++)
        (void)remove(world.paths[i]);
    interface_free((struct interface *)world.process.interface);
    arena_free(&world.arena);
    return 0;
}

static bool is_kept(void *kept, uint32_t index)
{
    return *(uint64_t *)kept >> index & 1;
}

// `from` is the store of which this is a part, or NULL.
static void save(struct store *store, const char *path, uint64_t kept, struct store *from)
{
    struct store_writer *writer = store_writer_replace(path, NULL, &world.error);
    const struct process *process = from ? from->processes.items : &world.process;
    for (uint32_t index = 1, stored; index <= CONTEXTS; index++) {
        struct context context = world.contexts[index];
        context.process = process;
        context_describe(&context);
        if (is_kept(&kept, index))
            assert_true(store_writer_add(writer, &context, &stored, &world.error) &&
                        store_writer_place(writer, process, (struct placement){stored, 1, index, index}, &world.error));
    }
    assert_true(!from || borrow_index_carry(from, process, is_kept, &kept, writer, &world.error));
    assert_true(store_writer_commit(writer, &world.error) && store_open(store, path, &world.error));
}

static uint64_t borrowed_from(struct store *store, uint32_t index, uint32_t stored_index, struct key key)
{
    struct borrow_cache cache = {.only_in_memory = true};
    const struct borrow_index *borrowable = borrow_cache_get(&cache, store, store->processes.items, &world.error);
    assert_non_null(borrowable);
    const struct entry *entry =
        borrow_index_answer(borrowable, &world.contexts[index], stored_index, key, &world.arena).entry;
    borrow_cache_free(&cache);
    assert_true(!entry || entry_has_key(entry, key));
    return entry ? *entry_answer(entry) : REFUSED;
}

static uint64_t borrowed(uint32_t index, struct key key)
{
    struct store store;
    save(&store, world.paths[0], UINT64_MAX, NULL);
    uint64_t answer = borrowed_from(&store, index, index, key);
    store_close(&store);
    return answer;
}

TEST(a_question_with_two_answers_is_never_borrowed)
{
    struct key size = question("getClassSize", CLASS, 0, 0);
    told(3, size, 16);
    told(5, size, 16);
    assert_int_equal(borrowed(1, size), 16);
    told(9, size, 24);
    assert_int_equal(borrowed(4, size), REFUSED);
}

TEST(dynamic_and_collectible_methods_give_nothing_and_borrow_only_from_the_past)
{
    struct key size = question("getClassSize", CLASS, 0, 0);
    set_request(2, DYNAMIC_SCOPE);
    told(2, size, 8);
    told(3, question("getRuntimeTypePointer", CLASS, 0, 0), 0);
    told(3, size, 8);
    assert_int_equal(borrowed(4, size), REFUSED);
    told(5, size, 16);
    set_request(1, DYNAMIC_SCOPE);
    set_request(6, DYNAMIC_SCOPE);
    assert_int_equal(borrowed(4, size), 16);
    assert_int_equal(borrowed(1, size), REFUSED);
    assert_int_equal(borrowed(6, size), 16);
}

TEST(an_answer_that_can_change_is_borrowed_only_between_two_sightings)
{
    struct key helper = question("getSharedCCtorHelper", CLASS, 0, 0);
    told(3, helper, 7);
    told(6, helper, 7);
    assert_int_equal(borrowed(2, helper), REFUSED);
    assert_int_equal(borrowed(4, helper), 7);
    assert_int_equal(borrowed(7, helper), REFUSED);
}

TEST(a_borrowed_answer_shows_no_mark)
{
    const struct interface *interface = world.process.interface;
    struct key attributes = question("getMethodAttribs", METHOD, 0, 0);
    told(4, attributes, 8);
    told(4, question("setMethodAttribs", METHOD, interface->constants.CORINFO_FLG_BAD_INLINEE, 0), 0);
    told(6, attributes, 8 | interface->constants.CORINFO_FLG_DONT_INLINE);
    assert_int_equal(borrowed(3, attributes), 8);
    assert_int_equal(borrowed(7, attributes), 8);
}

static void told_method_info(uint32_t index, uint64_t method, uint32_t handlers, uint64_t scope)
{
    const struct interface *interface = world.process.interface;
    const struct abi_struct *layout = abi_struct(&interface->abi, "CORINFO_METHOD_INFO");
    uint8_t *info = arena_allocate(&world.arena, layout->size, 1);
    memcpy(info + abi_field(layout, "EHcount")->offset, &handlers, sizeof handlers);
    field_write(interface->fields.CORINFO_METHOD_INFO_scope, info, scope);
    field_write(interface->fields.CORINFO_SIG_INFO_args, info + interface->fields.CORINFO_METHOD_INFO_args.offset,
                0x5000);
    struct context *context = &world.contexts[index];
    uint64_t frame[FRAME_WORDS] = {true, method, as_word(info), 0};
    context->entries[context->count++] = entry_of_call(
        &(struct call){interface, interface_query(interface, "getMethodInfo"), frame, NULL}, &world.arena);
    context->own_count = context->count;
}

TEST(a_callee_with_handlers_is_inlinable_only_in_its_own_module)
{
    const struct {
        uint32_t handlers;
        uint64_t scope, answer;
    } cases[] = {{0, 0x4000, 0}, {1, 0x3000, 0}, {1, 0x4000, REFUSED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        empty_contexts();
        told(4, question("canInline", 0x9020, METHOD, 0), 0);
        told_method_info(4, METHOD, cases[i].handlers, cases[i].scope);
        assert_int_equal(borrowed(5, question("canInline", 0x9028, METHOD, 0)), cases[i].answer);
    }
}

TEST(the_method_being_compiled_is_not_the_same_in_another_context)
{
    told(2, question("getMethodClass", 0x9010, 0, 0), CLASS);
    told(2, question("initClass", 0, 0, ROOT_CONTEXT),
         world.process.interface->constants.CORINFO_INITCLASS_INITIALIZED);
    told(3, question("getMethodClass", 0x9018, 0, 0), 2 * CLASS);
    assert_int_equal(borrowed(3, question("initClass", 0, 0, ROOT_CONTEXT)), REFUSED);
    assert_int_equal(borrowed(3, question("initClass", 0, METHOD, CLASS | 1)),
                     world.process.interface->constants.CORINFO_INITCLASS_INITIALIZED);
    assert_int_equal(borrowed(1, question("initClass", 0, METHOD, CLASS | 1)), REFUSED);
}

TEST(a_relocation_hint_is_known_only_between_addresses_that_agree)
{
    const uint64_t hints[][2] = {{100, 0xffff}, {200, 16}, {300, 16}, {400, 0xffff}};
    for (uint32_t i = 0; i < COUNT_OF(hints); i++)
        told(1 + i, question("getRelocTypeHint", hints[i][0], 0, 0), hints[i][1]);
    const uint64_t expected[][2] = {{50, 0xffff}, {150, REFUSED}, {250, 16}, {350, REFUSED}, {450, 0xffff}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(borrowed(8, question("getRelocTypeHint", expected[i][0], 0, 0)), expected[i][1]);
    told(5, question("getRelocTypeHint", 200, 0, 0), 0xffff); // As after a jump has overflowed.
    assert_int_equal(borrowed(8, question("getRelocTypeHint", 250, 0, 0)), REFUSED);
}

static void fill_at_random(const struct key *keys, size_t count, uint64_t *seed)
{
    empty_contexts();
    for (uint32_t index = 1; index <= CONTEXTS; index++) {
        if (random_next(seed) % 6 == 0)
            set_request(index, DYNAMIC_SCOPE);
        for (size_t i = 0; i < count; i++)
            if (random_next(seed) % 4 == 0)
                told(index, keys[i], random_next(seed) % 8 == 0);
    }
}

TEST(a_part_of_a_store_borrows_and_refuses_as_the_whole_does)
{
    const struct key keys[] = {
        question("getClassSize", CLASS, 0, 0),
        question("getSharedCCtorHelper", CLASS, 0, 0),
        question("getMethodAttribs", METHOD, 0, 0),
        question("isIntrinsic", METHOD, 0, 0),
        question("canInline", 8, METHOD, 0),
        question("initClass", 0, METHOD, CLASS | 1),
        question("getRelocTypeHint", 100, 0, 0),
        question("setMethodAttribs", METHOD, world.process.interface->constants.CORINFO_FLG_BAD_INLINEE, 0)};
    unsigned borrowed_count = 0;
    for (uint64_t round = 0, seed = 7; round < 40; round++) {
        fill_at_random(keys, COUNT_OF(keys), &seed);
        uint32_t index = 1 + (uint32_t)(random_next(&seed) % CONTEXTS);
        uint64_t kept = (random_next(&seed) >> index | 1) << index; // It is the first that is kept.
        struct store whole, part;
        save(&whole, world.paths[0], UINT64_MAX, NULL);
        save(&part, world.paths[1], kept, &whole);
        for (size_t i = 0; i < COUNT_OF(keys) - 1; i++) {
            uint64_t answer = borrowed_from(&whole, index, index, keys[i]);
            assert_int_equal(borrowed_from(&part, index, 1, keys[i]), answer);
            borrowed_count += answer != REFUSED;
        }
        store_close(&whole);
        store_close(&part);
    }
    assert_in_range(borrowed_count, 40, 240);
}

#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(IN_WORLD(a_question_with_two_answers_is_never_borrowed),
          IN_WORLD(dynamic_and_collectible_methods_give_nothing_and_borrow_only_from_the_past),
          IN_WORLD(an_answer_that_can_change_is_borrowed_only_between_two_sightings),
          IN_WORLD(a_borrowed_answer_shows_no_mark),
          IN_WORLD(a_callee_with_handlers_is_inlinable_only_in_its_own_module),
          IN_WORLD(the_method_being_compiled_is_not_the_same_in_another_context),
          IN_WORLD(a_relocation_hint_is_known_only_between_addresses_that_agree),
          IN_WORLD(a_part_of_a_store_borrows_and_refuses_as_the_whole_does))
