// Walks a branch stack from the newest branch to the oldest, undoing each on a stack of callers that starts as the
// sample's call chain. The code's bytes are not available, so a branch is classified by its two ends, separately:
//
//   - Arriving inside a method from elsewhere is a return. Before it, that method was a caller.
//   - Leaving the innermost caller for external code or for a method's entry is the call that made it one.
//
// No step needs a partner, so callbacks, tail calls, exceptions and stacks that begin or end outside need no rules of
// their own. A method's return to itself looks like a jump, so the depth of direct recursion is not kept. And where
// external code calls back the very method that called it, that method is lost as a caller of any earlier callbacks.
#include "diff/profile/branch_stack.h"

static bool is_entry(struct code_location location)
{
    return location.code && location.offset == 0;
}

static void undo_branch(struct branch_walker *walker, const struct trace_branch *branch)
{
    struct code_location from = branch->from.location, to = branch->to.location;
    size_t count = walker->callers.count;
    if (to.code && !is_entry(to)) {
        if (from.code != to.code)
            vector_push(&walker->callers, to.code->method);
    } else if (from.code && count && walker->callers.items[count - 1] == from.code->method) {
        walker->callers.count--;
    }
}

// Without a call chain, the calls that had not returned when the sample was taken still reveal some callers.
static void start_from_branches(struct branch_walker *walker, const struct trace_sample *sample)
{
    walker->revealed.count = 0;
    vector_each (branch, &sample->branches) {
        const struct placed_code *from = branch->from.location.code;
        if (!walker->callers.count && from && is_entry(branch->to.location) && from != branch->to.location.code)
            vector_push(&walker->revealed, from->method);
        undo_branch(walker, branch);
    }
    walker->callers.count = 0;
    for (size_t i = walker->revealed.count; i--;)
        vector_push(&walker->callers, walker->revealed.items[i]);
}

static bool start_from_chain(struct branch_walker *walker, const struct trace_sample *sample)
{
    if (sample->frames.count < 2)
        return false;
    for (size_t i = sample->frames.count; i--;)
        if (sample->frames.items[i].location.code)
            vector_push(&walker->callers, sample->frames.items[i].location.code->method);
    // The innermost method is running, or was interrupted, unless the newest branch left it.
    const struct placed_code *running = sample->branches.items[0].to.location.code;
    if (!running)
        return true;
    if (walker->callers.count && walker->callers.items[--walker->callers.count] == running->method)
        return true;
    // The call chain was not taken where the newest branch led, and so is of no use.
    walker->callers.count = 0;
    return false;
}

static void take_range(struct branch_walker *walker, struct code_location first, struct code_location last)
{
    if (!first.code && !last.code)
        return;
    if (!first.code || first.code != last.code || first.offset > last.offset) {
        walker->totals.invalid_ranges++;
        return;
    }
    walker->totals.ranges++;
    walker->take(walker->state, &(struct executed_range){first.code->method, first.offset, last.offset,
                                                         walker->callers.items, walker->callers.count});
}

void branch_walker_add(struct branch_walker *walker, const struct trace_sample *sample)
{
    if (!sample->branches.count)
        return;
    walker->callers.count = 0;
    if (!start_from_chain(walker, sample))
        start_from_branches(walker, sample);
    for (size_t i = 0; i < sample->branches.count; i++) {
        const struct trace_branch *branch = &sample->branches.items[i];
        undo_branch(walker, branch);
        if (i + 1 < sample->branches.count)
            take_range(walker, branch[1].to.location, branch->from.location);
    }
}

void branch_walker_free(struct branch_walker *walker)
{
    vector_free(&walker->callers);
    vector_free(&walker->revealed);
}
