// Follows a plan as plan.h describes it, and chooses each word at random.
#include "tests/unit/helpers/random_context.h"

#include "jitiface/description/catalog.h"
#include "support/random.h"

#include "tests/unit/helpers/testing.h"

struct process random_process(uint32_t pid)
{
    struct error error;
    struct process process = {.identity = hash_bytes(&pid, sizeof pid),
                              .interface = interface_from_abi(builtin_abis[0].text, &error),
                              .target = {ARCHITECTURE_X64, TARGET_OS_UNIX},
                              .pid = pid,
                              .jit_name = "libclrjit.so"};
    assert_non_null(process.interface);
    return process;
}

static uint64_t random_word(uint64_t *state)
{
    const uint64_t choices[] = {0,
                                1,
                                random_below(state, 5000),
                                0x7f0000001000 + 8 * random_below(state, 64),
                                0x7f0000001000 + random_below(state, 300),
                                0 - random_below(state, 3),
                                random_next(state) >> random_below(state, 64)};
    return choices[random_below(state, COUNT_OF(choices))];
}

static void put_word(struct buffer *words, uint64_t word)
{
    buffer_append(words, &word, sizeof word);
}

static void put_bytes(uint64_t *state, size_t size, struct buffer *words)
{
    for (size_t i = 0; i < packed_words(size, 1) * sizeof(uint64_t); i++)
        buffer_byte(words, i < size ? (uint8_t)random_next(state) : 0);
}

static void put_steps(uint64_t *state, const struct step *step, size_t count, struct buffer *words)
{
    for (const struct step *end = step + count; step < end; step += 1 + step->body) {
        if (step->code <= STEP_VALUE8) {
            put_word(words, random_word(state) & UINT64_MAX >> (64 - (8 << step->code)));
            continue;
        }
        bool is_array = step->code >= STEP_ARRAY;
        uint64_t longest = step->body && random_below(state, 100) ? 4 : 300;
        uint64_t word = is_array ? random_below(state, longest) : random_below(state, 5) > 0;
        put_word(words, word);
        if (word && is_array && !step->body)
            put_bytes(state, (word - 1) * step->size, words);
        for (uint64_t i = is_array; step->body && i < word; i++)
            put_steps(state, step + 1, step->body, words);
    }
}

const struct entry *random_entry(struct context_maker *maker, const struct interface *interface,
                                 const struct query *query)
{
    bool is_odd = query != interface->request && random_below(&maker->state, 20) == 0;
    struct entry header = {.query = query->index,
                           .status = is_odd ? (uint16_t)random_below(&maker->state, 3) : ENTRY_ANSWERED,
                           .from_ask = is_odd ? random_word(&maker->state) : 0};
    struct buffer words = {0};
    buffer_extend(&words, sizeof header);
    if (header.status != ENTRY_UNDESCRIBED && query->key.count)
        put_steps(&maker->state, query->key.items, query->key.count, &words);
    header.key_words = (uint32_t)((words.size - sizeof header) / sizeof(uint64_t));
    if (header.status == ENTRY_ANSWERED && query->traits.role == ROLE_QUERY && query->answer.count)
        put_steps(&maker->state, query->answer.items, query->answer.count, &words);
    header.answer_words = (uint32_t)((words.size - sizeof header) / sizeof(uint64_t)) - header.key_words;
    struct entry *entry = arena_copy(&maker->arena, words.bytes, words.size);
    *entry = header;
    entry_rehash(entry);
    buffer_free(&words);
    return entry;
}

static const struct entry *next_entry(struct context_maker *maker, const struct interface *interface, size_t *place)
{
    uint64_t choice = random_below(&maker->state, 4);
    *place = choice == 0 ? random_below(&maker->state, maker->entries.count + 1) : *place + 1;
    if (choice < 2 && *place < maker->entries.count)
        return maker->entries.items[*place];
    const struct query *query = &interface->queries.items[random_below(&maker->state, interface->request->index)];
    const struct entry *entry = random_entry(maker, interface, query);
    arena_push(&maker->arena, &maker->entries, entry);
    return entry;
}

struct context random_context(struct context_maker *maker, const struct process *process)
{
    uint64_t *state = &maker->state;
    struct context context = {.process = process, .count = 2 + (uint32_t)random_below(state, 30)};
    context.own_count = context.count - (uint32_t)random_below(state, 2);
    context.entries = arena_new(&maker->arena, const struct entry *, context.count);
    context.entries[0] = random_entry(maker, process->interface, process->interface->request);
    for (size_t i = 1, place = 0; i < context.count; i++)
        context.entries[i] = next_entry(maker, process->interface, &place);
    context.recorded.outcome = (enum outcome)random_below(state, OUTCOME_UNKNOWN + 1);
    context.recorded.digest = (struct hash){random_next(state), random_next(state)};
    context.recorded.result = (uint32_t)random_word(state);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        context.recorded.metrics[i] = (uint32_t)random_word(state);
    context_describe(&context);
    struct error error;
    assert_true(context_check(&context, &error));
    return context;
}

void assert_same_context(const struct context *a, const struct context *b)
{
    const uint32_t first[] = {a->count, a->own_count, a->flags, a->tier, a->handle_megabytes};
    const uint32_t second[] = {b->count, b->own_count, b->flags, b->tier, b->handle_megabytes};
    assert_memory_equal(first, second, sizeof first);
    assert_memory_equal(&a->recorded, &b->recorded, sizeof a->recorded);
    for (uint32_t i = 0; i < a->count; i++) {
        assert_int_equal(entry_size(a->entries[i]), entry_size(b->entries[i]));
        assert_memory_equal(a->entries[i], b->entries[i], entry_size(a->entries[i]));
    }
}
