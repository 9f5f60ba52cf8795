// Questions that are alike but not the same, asked of a replay by a JIT that does nothing else.
#include "jitiface/replayer/replayer.h"
#include "tests/unit/helpers/scripted.h"
#include "tests/unit/helpers/testing.h"

enum {
    FIELD = 0x1000,
    METHOD = 0x2000,
    KNOWN_CLASS = 0x3000,
    GUESSED_CLASS = 0x4000,
    COUNTERS = 0x5000,
};

// The JIT makes this one call, and then declines the method.
static const struct interface *interface;
static const char *asked;
static uint64_t *asked_frame;

static uint64_t handle_compiler_call(struct object *self, uint64_t *frame, unsigned slot)
{
    (void)self;
    if (slot == interface->compile_slot)
        vtable_call(&interface->info_vtable, as_pointer(frame[1]), interface_query(interface, asked)->index,
                    asked_frame);
    return interface->constants.CORJIT_SKIPPED;
}

static void startup(void *host)
{
    (void)host;
}

static void *get_compiler(void)
{
    static struct object compiler;
    compiler = (struct object){interface->compiler_vtable.slots, handle_compiler_call};
    return &compiler;
}

// Returns the text of the miss, which is empty where the call was answered.
static const char *ask(struct script *script, const char *query, uint64_t *frame)
{
    interface = script->process.interface;
    asked = query;
    asked_frame = frame;
    struct jit jit = {.startup = startup, .get_compiler = get_compiler};
    struct replayer replayer = {0};
    struct context context = script_context(script);
    struct compilation made;
    struct error error;
    assert_true(replay_compile(&replayer, &jit, &context, &(struct replay_options){0}, &script->arena, &made, &error));
    replayer_free(&replayer);
    jit_close(&jit);
    return made.summary.outcome == OUTCOME_MISS ? made.failure : "";
}

static void add_class(struct script *script, bool *speculative, uint64_t class)
{
    script_add(script, "getStaticFieldCurrentClass", (uint64_t[FRAME_WORDS]){class, FIELD, as_word(speculative)});
}

TEST(an_optional_out_pointer_is_part_of_the_question)
{
    struct script script;
    script_open(&script);
    add_class(&script, &(bool){true}, GUESSED_CLASS);
    bool speculative = false;
    uint64_t with[FRAME_WORDS] = {0, FIELD, as_word(&speculative)}, without[FRAME_WORDS] = {0, FIELD};
    assert_contains(ask(&script, "getStaticFieldCurrentClass", without), "getStaticFieldCurrentClass");

    add_class(&script, NULL, KNOWN_CLASS);
    assert_string_equal(ask(&script, "getStaticFieldCurrentClass", without), "");
    assert_string_equal(ask(&script, "getStaticFieldCurrentClass", with), "");
    assert_int_equal(without[0], KNOWN_CLASS);
    assert_int_equal(with[0], GUESSED_CLASS);
    assert_true(speculative);
    script_close(&script);
}

static struct hash hash_with(bool *speculative)
{
    struct script script;
    script_open(&script);
    add_class(&script, speculative, KNOWN_CLASS);
    struct context context = script_context(&script);
    struct hash hash = context_hash(&context);
    script_close(&script);
    return hash;
}

TEST(contexts_that_differ_only_in_an_out_pointer_are_no_duplicates)
{
    assert_true(hash_equal(hash_with(&(bool){false}), hash_with(&(bool){false})));
    assert_false(hash_equal(hash_with(&(bool){false}), hash_with(NULL)));
    assert_false(hash_equal(hash_with(&(bool){false}), hash_with(&(bool){true})));
}

TEST(a_schema_of_another_length_misses)
{
    enum {
        RECORDED = 33
    };
    static const char query[] = "allocPgoInstrumentationBySchema";
    struct script script;
    script_open(&script);
    struct known_field offset = script.process.interface->fields.PgoInstrumentationSchema_Offset;
    uint8_t *recorded = arena_allocate(&script.arena, RECORDED, offset.owner_size);
    for (uint64_t i = 0; i < RECORDED; i++)
        field_write(offset, recorded + i * offset.owner_size, 8 * i);
    uint64_t data = COUNTERS;
    script_add(&script, query, (uint64_t[FRAME_WORDS]){0, METHOD, as_word(recorded), RECORDED, as_word(&data)});

    for (uint64_t count = RECORDED - 2; count <= RECORDED + 2; count++) {
        uint8_t *schema = allocate_zeroed(count, offset.owner_size); // The sanitizer guards its end.
        data = 0;
        const char *miss =
            ask(&script, query, (uint64_t[FRAME_WORDS]){0, METHOD, as_word(schema), count, as_word(&data)});
        assert_int_equal(strstr(miss, query) != NULL, count != RECORDED);
        assert_int_equal(data, count == RECORDED ? COUNTERS : 0);
        if (count == RECORDED)
            assert_memory_equal(schema, recorded, count * offset.owner_size);
        free(schema);
    }
    script_close(&script);
}

// ilc refuses some of the instruction sets that it offers.
TEST(the_use_of_an_instruction_set_is_granted_only_where_the_runtime_always_grants_it)
{
    static const char query[] = "notifyInstructionSetUsage";
    static const uint32_t coreclr_abi = 0x100, native_aot_abi = 0x200;
    for (int native_aot = 0; native_aot < 2; native_aot++) {
        struct script script;
        script_open(&script);
        uint32_t info[22] = {[20] = native_aot ? native_aot_abi : coreclr_abi};
        script_add(&script, "getEEInfo", (uint64_t[FRAME_WORDS]){0, as_word(info)});
        uint64_t flags[8] = {UINT64_C(1) << script.process.interface->constants.CORJIT_FLAG_RELOC};
        script_add(&script, "getJitFlags", (uint64_t[FRAME_WORDS]){24, as_word(flags), 24});
        uint64_t used[FRAME_WORDS] = {0, 1, true}, unused[FRAME_WORDS] = {1, 1, false};
        assert_int_equal(strstr(ask(&script, query, used), query) != NULL, native_aot);
        assert_int_equal(used[0], !native_aot);
        assert_string_equal(ask(&script, query, unused), "");
        assert_int_equal(unused[0], false);
        script_close(&script);
    }
}

RUN_TESTS(cmocka_unit_test(the_use_of_an_instruction_set_is_granted_only_where_the_runtime_always_grants_it),
          cmocka_unit_test(an_optional_out_pointer_is_part_of_the_question),
          cmocka_unit_test(contexts_that_differ_only_in_an_out_pointer_are_no_duplicates),
          cmocka_unit_test(a_schema_of_another_length_misses))
