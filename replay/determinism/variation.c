// Every compile starts from known memory, so that each change is the only one.
#include "replay/determinism/variation.h"

#include "diff/verdict.h"
#include "support/random.h"

enum {
    STACK_WORDS = 16 << 10,
    PAGE_BYTES = 4096,
    AHEAD_OF_TIME_PAGES = 1 << 16, // Keeps the code within reach of its targets, and of 32 bits.
    LIVE_PAGES = 1 << 28,
};

// Leaves garbage, or for a seed of 0 zeroes, where the JIT's frames are about to be.
__attribute__((noinline, no_sanitize("address"))) static void fill_stack(uint64_t seed)
{
    uint64_t words[STACK_WORDS];
    if (seed)
        for (size_t i = 0; i < STACK_WORDS; i++)
            words[i] = random_next(&seed);
    else
        memset(words, 0, sizeof words);
    __asm__ volatile("" : : "r"(words) : "memory");
}

// A lender knows only the original handles.
static const struct context *with_borrowed(const struct attempt *reference, struct arena *arena)
{
    const struct context *context = reference->context;
    size_t more = reference->compilation.borrowed.count, size = sizeof(const struct entry *);
    if (!more)
        return context;
    struct context *whole = arena_copy(arena, context, sizeof *context);
    whole->entries = arena_new(arena, const struct entry *, context->count + more);
    memcpy((void *)whole->entries, (const void *)context->entries, context->count * size);
    memcpy((void *)(whole->entries + context->count), (const void *)reference->compilation.borrowed.items, more * size);
    whole->count += (uint32_t)more;
    return whole;
}

struct variation variation_plan(struct station *station, const struct attempt *reference, enum cause cause,
                                uint64_t seed)
{
    struct variation variation = {cause, seed, .reference = reference};
    if (cause == CAUSE_HANDLES)
        variation.renumbering = renumbering_plan(with_borrowed(reference, &station->arena), seed, &station->arena);
    return variation;
}

void variation_compile(struct station *station, struct variation *variation, struct attempt *attempt)
{
    enum cause cause = variation->cause;
    uint64_t random = variation->seed, garbage = random_next(&random) >> 1 | 1;
    *attempt = station_attempt(station, BASE, ANSWERS_IN_ORDER);
    attempt->stage = (int)cause;
    attempt->options.garbage_seed = cause == CAUSE_HEAP ? garbage : GARBAGE_ZEROES;
    if (cause == CAUSE_ADDRESS) {
        uint64_t pages = station->context->flags & CONTEXT_AHEAD_OF_TIME ? AHEAD_OF_TIME_PAGES : LIVE_PAGES;
        attempt->options.rebase = (random_below(&random, pages) | 1) * PAGE_BYTES;
    } else if (cause == CAUSE_HANDLES) {
        struct context *renumbered = arena_new(&station->arena, struct context, 1);
        *renumbered = renumbering_apply(&variation->renumbering);
        attempt->context = renumbered;
        attempt->options.borrow = renumbering_lend;
        attempt->options.lender = &variation->renumbering;
    }
    fill_stack(cause == CAUSE_STACK ? garbage : 0);
    station_compile(station, attempt);
    if (cause == CAUSE_HANDLES && attempt->result.summary.outcome == OUTCOME_CODE) {
        struct output *output = &attempt->compilation.output;
        renumbering_undo(&variation->renumbering, output, &variation->reference->compilation.output);
        attempt->result.summary.digest = output_digest(output, &station->arena);
    }
}

void compile_reference(struct station *station, struct attempt *attempt)
{
    variation_compile(station, &(struct variation){.cause = CAUSE_NONE}, attempt);
}
