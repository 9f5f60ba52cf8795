// Every query of every release carries a random answer from one call's memory to another's, through its words.
#include "jitiface/context/marshal.h"
#include "jitiface/context/walk.h"
#include "jitiface/description/catalog.h"
#include "support/random.h"
#include "tests/unit/helpers/entries.h"
#include "tests/unit/helpers/testing.h"

enum {
    ROOM = 4, // Random numbers are below this, so any of them can be a count.
    POINTEE_BYTES = 512,
    ROUNDS = 20,
};

struct filler {
    uint64_t seed;
    struct arena *arena;
};

static void fill(struct filler *filler, const struct step *step, size_t count, uint8_t *base);

// Pointers that are there already, as the JIT's own are once the key is filled in, are kept.
static void fill_pointer(struct filler *filler, const struct step *step, uint8_t *place)
{
    uint8_t *memory = step->code == STEP_ARRAY ? NULL : as_pointer(read_number(place, sizeof memory));
    memory = memory ? memory : arena_allocate(filler->arena, ROOM, MAX(step->size, POINTEE_BYTES));
    write_number(place, as_word(memory), sizeof memory);
    for (size_t i = 0; i < (step->code == STEP_POINTEE ? 1 : ROOM); i++) {
        fill(filler, step + 1, step->body, memory + i * step->size);
        if (!step->body && step->code != STEP_POINTEE)
            memory[i] = (uint8_t)random_below(&filler->seed, ROOM);
    }
}

static void fill(struct filler *filler, const struct step *step, size_t count, uint8_t *base)
{
    for (const struct step *end = step + count; step < end; step += 1 + step->body) {
        uint8_t *place = base + step->offset;
        if (step->code <= STEP_VALUE8) {
            uint64_t value = random_next(&filler->seed);
            write_number(place, value_is_handle(step->kind) ? value : value % ROOM, step->size);
        } else if (step->code == STEP_CONDITION) {
            fill(filler, step + 1, step->body, base);
        } else {
            fill_pointer(filler, step, place);
        }
    }
}

static bool has_length_rule(const struct query *query)
{
    bool found = false;
    vector_each (step, &query->answer)
        found |= step->source.from > SOURCE_TERMINATOR;
    return found;
}

static void check_round_trip(const struct interface *interface, const struct query *query, uint64_t seed)
{
    struct arena arena = {0};
    uint64_t frames[2][FRAME_WORDS] = {0};
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        fill(&(struct filler){seed, &arena}, query->key.items, query->key.count, (uint8_t *)frames[i]);
    fill(&(struct filler){~seed, &arena}, query->answer.items, query->answer.count, (uint8_t *)frames[0]);

    struct call live = {interface, query, frames[0], NULL}, replayed = {interface, query, frames[1], NULL};
    const struct entry *recorded = entry_of_call(&live, &arena);
    assert_non_null(recorded);
    assert_true(entry_is_well_formed(interface, recorded));
    if (!call_answer(&replayed, recorded, &arena) || !entries_answer_alike(recorded, entry_of_call(&replayed, &arena)))
        fail_msg("%s of %s, seed %u: another answer came back", query->name, interface->abi.name, (unsigned)seed);

    struct entry *cut = entry_copy(recorded, &arena);
    if (cut->answer_words--) {
        assert_false(entry_is_well_formed(interface, cut));
        assert_false(call_answer(&replayed, cut, &arena));
    }
    arena_free(&arena);
}

TEST(answers_survive_the_trip)
{
    size_t checked = 0;
    for (const struct builtin_description *abi = builtin_abis; abi->file_name; abi++) {
        struct error error;
        struct interface *interface = interface_from_abi(abi->text, &error);
        assert_non_null(interface);
        vector_each (query, &interface->queries) {
            for (uint64_t seed = 0;
                 query->traits.role == ROLE_QUERY && query->answer.count && !has_length_rule(query) && seed < ROUNDS;
                 seed++, checked++)
                check_round_trip(interface, query, seed);
        }
        interface_free(interface);
    }
    assert_true(checked > 500 * ROUNDS);
}

RUN_TESTS(cmocka_unit_test(answers_survive_the_trip))
