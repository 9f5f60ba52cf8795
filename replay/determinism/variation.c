// Forms the request of each variation. Every compile starts from known memory, so that each change is the only one.
#include "replay/determinism/variation.h"

#include "diff/verdict.h"
#include "support/random.h"

enum {
    PAGE_BYTES = 4096,
    AHEAD_OF_TIME_PAGES = 1 << 16, // Keeps the code within reach of its targets, and of 32 bits.
    LIVE_PAGES = 1 << 28,
};

// Only the original handles can borrow, so what the reference borrowed is renumbered too.
struct variation variation_plan(const struct worker_state *worker, const struct compile_result *reference,
                                enum cause cause, uint64_t seed)
{
    struct variation variation = {cause, seed, .reference = reference};
    if (cause == CAUSE_HANDLES) {
        const struct compilation *first = &reference->compilation;
        struct context *whole = arena_new(worker->arena, struct context, 1);
        *whole = context_with(worker->input.context, first->added.items, first->added.count, worker->arena);
        variation.renumbering = renumbering_plan(whole, seed, worker->arena);
    }
    return variation;
}

static struct found_answer answer_renumbered(void *renumbering, const struct unanswered *query)
{
    const struct entry *entry = renumbering_answer(renumbering, query->context, query->key);
    return (struct found_answer){entry ? ANSWER_BORROWED : ANSWER_NONE, entry};
}

struct compile_result variation_compile(const struct worker_state *worker, struct variation *variation)
{
    enum cause cause = variation->cause;
    uint64_t random = variation->seed, garbage = random_next(&random) >> 1 | 1;
    struct compile_request request = usual_request(worker, BASE, ANSWERS_IN_ORDER);
    request.marks = &recorded_marks;
    request.heap_garbage = cause == CAUSE_HEAP ? garbage : GARBAGE_ZEROES;
    request.stack_garbage = cause == CAUSE_STACK ? garbage : GARBAGE_ZEROES;
    if (cause == CAUSE_ADDRESS) {
        uint64_t pages = worker->input.context->flags & CONTEXT_AHEAD_OF_TIME ? AHEAD_OF_TIME_PAGES : LIVE_PAGES;
        request.rebase = (random_below(&random, pages) | 1) * PAGE_BYTES;
    } else if (cause == CAUSE_HANDLES) {
        struct context renumbered = renumbering_apply(&variation->renumbering);
        request.input.context = arena_copy(worker->arena, &renumbered, sizeof renumbered);
        request.has_other_handles = true;
        request.source = (struct answer_source){answer_renumbered, &variation->renumbering};
    }
    struct compile_result result = compile(worker, &request);
    if (cause == CAUSE_HANDLES && result.side.summary.outcome == OUTCOME_CODE) {
        renumbering_undo(&variation->renumbering, &result.compilation.output,
                         &variation->reference->compilation.output);
        result.side.summary.digest = output_digest(&result.compilation.output, worker->arena);
    }
    return result;
}

struct compile_result compile_reference(const struct worker_state *worker)
{
    return variation_compile(worker, &(struct variation){.cause = CAUSE_NONE});
}
