// Replays contexts that each lack one answer. The JIT must make the same code, or miss and name the query.
//
//     lose_answers each JIT STORE N    every question in turn, of every N-th context
//     lose_answers flat JIT STORE N    N replays of the store's smallest contexts, most of them with a gap
#include "collections/store/store.h"
#include "diff/verdict.h"
#include "jitiface/replayer/replayer.h"
#include "support/text.h"

#include <stdio.h>
#include <sys/resource.h>

enum {
    SMALL_CONTEXT_ENTRIES = 40,
};

static struct store store;
static struct pack pack;
static struct jit jit;
static struct replayer replayer;
static struct arena arena;
static uint64_t same, missed;

// `lost` is the position of the question that loses all its answers, or 0 for none.
static bool replay_without(const struct context *whole, uint32_t lost, struct error *error)
{
    arena_reset(&arena);
    struct context context = *whole;
    context.entries = arena_new(&arena, const struct entry *, whole->count);
    context.count = 0;
    for (uint32_t i = 0; i < whole->count; i++)
        if (!lost || !entry_has_key(whole->entries[i], entry_key(whole->entries[lost])))
            context.entries[context.count++] = whole->entries[i];
    context.own_count = context.count;
    struct compilation made;
    if (!replay_compile(&replayer, &jit, &context, &(struct replay_options){0}, &arena, &made, error))
        return false;
    const char *query = whole->process->interface->queries.items[whole->entries[lost]->query].name;
    if (made.summary.outcome == OUTCOME_MISS && strstr(made.failure, query))
        return ++missed;
    if (made.summary.outcome == whole->recorded.outcome &&
        (made.summary.outcome != OUTCOME_CODE ||
         hash_equal(output_digest(&made.output, &arena), whole->recorded.digest)))
        return ++same;
    return fail(error, "without %s: outcome %d, %s", query, made.summary.outcome,
                made.failure ? made.failure : "other code");
}

static bool lose_each(uint64_t stride, struct error *error)
{
    vector_each (stored, &store.packs) {
        if (!store_read_pack(&store, stored, &pack, error))
            return false;
        for (uint32_t i = 0; i < stored->count; i++)
            for (uint32_t lost = 0; (stored->first + i) % stride == 0 && lost < pack.contexts.items[i].count; lost++)
                if (!replay_without(&pack.contexts.items[i], lost, error))
                    return fail_within(error, "context %u", stored->first + i);
    }
    return true;
}

// Prints the peak memory after each half.
static bool repeat(uint64_t count, struct error *error)
{
    if (!store_read_pack(&store, store.packs.items, &pack, error))
        return false;
    for (uint32_t half = 1, round = 0; half <= 2; half++) {
        for (; same + missed < count * half / 2; round++) {
            vector_each (context, &pack.contexts)
                if (context->count <= SMALL_CONTEXT_ENTRIES && !replay_without(context, round % context->count, error))
                    return false;
            if (!same)
                return fail(error, "the first pack has no small context");
        }
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("kilobytes%u %ld\n", half, usage.ru_maxrss);
    }
    return true;
}

int main(int count, char **words)
{
    struct error error = {"usage: lose_answers each|flat JIT STORE N"};
    uint64_t number;
    bool passed = count == 5 && parse_unsigned(words[4], 10, &number) && number &&
                  jit_open(&jit, words[2], false, &error) && store_open(&store, words[3], &error) &&
                  (strcmp(words[1], "each") == 0 ? lose_each : repeat)(number, &error);
    if (passed)
        printf("same %llu\nmissed %llu\n", (unsigned long long)same, (unsigned long long)missed);
    else
        (void)fprintf(stderr, "%s\n", error.message);
    return !passed;
}
