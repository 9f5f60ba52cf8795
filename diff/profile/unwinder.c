// Walks a branch stack from the newest branch to the oldest, undoing each on a stack of callers that starts as the
// sample's call chain. The code's bytes are not available, so a branch is classified by its two ends, separately:
//
//   - Arriving inside a method from elsewhere is a return. Before it, that method was a caller.
//   - Leaving the innermost caller for external code or for a method's entry is the call that made it one.
//
// No step needs a partner, so callbacks, tail calls, exceptions and stacks that begin or end outside need no rules of
// their own. A method's return to itself looks like a jump, so the depth of direct recursion is not kept. And where
// external code calls back the very method that called it, that method is lost as a caller of any earlier callbacks.
#include "diff/profile/unwinder.h"

static bool is_entry(struct code_location location)
{
    return location.code && location.offset == 0;
}

static void undo_branch(struct unwinder *unwinder, const struct trace_branch *branch)
{
    struct code_location from = branch->from.location, to = branch->to.location;
    size_t count = unwinder->callers.count;
    if (to.code && !is_entry(to)) {
        if (from.code != to.code)
            vector_push(&unwinder->callers, to.code->method);
    } else if (from.code && count && unwinder->callers.items[count - 1] == from.code->method) {
        unwinder->callers.count--;
    }
}

// Without a call chain, the calls that had not returned when the sample was taken still reveal some callers.
static void start_from_branches(struct unwinder *unwinder, const struct trace_sample *sample)
{
    unwinder->revealed.count = 0;
    vector_each (branch, &sample->branches) {
        const struct placed_code *from = branch->from.location.code;
        if (!unwinder->callers.count && from && is_entry(branch->to.location) && from != branch->to.location.code)
            vector_push(&unwinder->revealed, from->method);
        undo_branch(unwinder, branch);
    }
    unwinder->callers.count = 0;
    for (size_t i = unwinder->revealed.count; i--;)
        vector_push(&unwinder->callers, unwinder->revealed.items[i]);
}

static bool start_from_chain(struct unwinder *unwinder, const struct trace_sample *sample)
{
    if (sample->frames.count < 2)
        return false;
    for (size_t i = sample->frames.count; i--;)
        if (sample->frames.items[i].location.code)
            vector_push(&unwinder->callers, sample->frames.items[i].location.code->method);
    // The innermost method is running, or was interrupted, unless the newest branch left it.
    const struct placed_code *running = sample->branches.items[0].to.location.code;
    if (!running)
        return true;
    if (unwinder->callers.count && unwinder->callers.items[--unwinder->callers.count] == running->method)
        return true;
    // The call chain was not taken where the newest branch led, and so is of no use.
    unwinder->callers.count = 0;
    return false;
}

static void take_range(struct unwinder *unwinder, struct code_location first, struct code_location last)
{
    if (!first.code && !last.code)
        return;
    if (!first.code || first.code != last.code || first.offset > last.offset) {
        unwinder->totals.invalid_ranges++;
        return;
    }
    unwinder->totals.ranges++;
    unwinder->take(unwinder->context, &(struct executed_range){first.code->method, first.offset, last.offset,
                                                               unwinder->callers.items, unwinder->callers.count});
}

void unwind_sample(struct unwinder *unwinder, const struct trace_sample *sample)
{
    if (!sample->branches.count)
        return;
    unwinder->callers.count = 0;
    if (!start_from_chain(unwinder, sample))
        start_from_branches(unwinder, sample);
    for (size_t i = 0; i < sample->branches.count; i++) {
        const struct trace_branch *branch = &sample->branches.items[i];
        undo_branch(unwinder, branch);
        if (i + 1 < sample->branches.count)
            take_range(unwinder, branch[1].to.location, branch->from.location);
    }
}

void unwinder_free(struct unwinder *unwinder)
{
    vector_free(&unwinder->callers);
    vector_free(&unwinder->revealed);
}
