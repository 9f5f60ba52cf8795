// What goes into a pack comes out of it, and no bytes can make its decoder fault.
#include "collections/store/pack.h"
#include "support/random.h"
#include "tests/unit/helpers/random_context.h"

#include "tests/unit/helpers/testing.h"

static struct error error;

static bool holds(const struct pack *pack, const struct entry *entry)
{
    size_t count = 0;
    vector_each (held, &pack->entries)
        count += entry_size(*held) == entry_size(entry) && same_bytes(*held, entry, entry_size(entry));
    return count == 1;
}

// Each context is followed by a borrowable answer.
static void round_trip(const struct process *process, uint64_t seed, size_t count, struct pack *pack,
                       struct buffer *data)
{
    struct context_maker maker = {.state = seed};
    const struct interface *interface = process->interface;
    struct context *contexts = arena_new(&maker.arena, struct context, count);
    const struct entry **borrowable = arena_new(&maker.arena, const struct entry *, count);
    struct pack_encoder *encoder = pack_encoder_new();
    for (size_t i = 0; i < count; i++) {
        contexts[i] = random_context(&maker, process);
        borrowable[i] = random_entry(&maker, interface, interface->known.getClassSize);
        pack_add_context(encoder, &contexts[i]);
        pack_add_borrowable_answers(encoder, interface, &borrowable[i], 1);
    }
    data->size = 0;
    pack_encoder_finish(encoder, data);
    assert_true(pack_decode(pack, process, data->bytes, data->size, &error));
    assert_int_equal(pack->contexts.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_same_context(&contexts[i], &pack->contexts.items[i]);
        assert_true(holds(pack, borrowable[i]));
    }
    arena_free(&maker.arena);
}

TEST(random_contexts_come_back_and_each_entry_is_held_once)
{
    struct process process = random_process(1);
    struct pack pack = {0};
    struct buffer data = {0};
    for (uint64_t seed = 0; seed < 40; seed++)
        round_trip(&process, seed, seed ? seed : MAX_PACK_CONTEXTS, &pack, &data);
    buffer_free(&data);
    pack_free(&pack);
    interface_free((struct interface *)process.interface);
}

TEST(a_pack_that_is_cut_short_is_refused)
{
    struct process process = random_process(1);
    struct pack pack = {0};
    struct buffer data = {0};
    round_trip(&process, 1, 2, &pack, &data);
    for (size_t size = 0; size < data.size; size++) {
        assert_false(pack_decode(&pack, &process, data.bytes, size, &error));
        assert_int_equal(pack.contexts.count, 0);
    }
    buffer_free(&data);
    pack_free(&pack);
    interface_free((struct interface *)process.interface);
}

RUN_TESTS(cmocka_unit_test(random_contexts_come_back_and_each_entry_is_held_once),
          cmocka_unit_test(a_pack_that_is_cut_short_is_refused))
