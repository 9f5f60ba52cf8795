// A difference is blamed on a change only once repeats have shown that it comes and goes with that change.
#include "replay/determinism/check.h"

#include "diff/verdict.h"
#include "replay/determinism/evidence.h"
#include "replay/determinism/narrowing.h"
#include "replay/triage/failure.h"

#include <inttypes.h>

enum {
    REPEATS = 8,
};

struct judging {
    struct station *station;
    uint64_t seed;
    struct row *row;
    struct attempt reference;
    struct coverage coverage;
    struct buffer causes, evidence;
    bool order_matters;
};

const char *cause_name(enum cause cause)
{
    static const char *const names[] = {
#define X(cause, name, meaning) name,
        CAUSES(X)
#undef X
    };
    return names[cause];
}

static bool attempts_match(const struct attempt *a, const struct attempt *b)
{
    return summaries_match(&a->result.summary, &b->result.summary);
}

static void note_cause(struct judging *judging, enum cause cause, const struct side_result *result)
{
    judging->coverage.differing[cause] = 1;
    if (!judging->causes.size)
        judging->row->facts.sides[DIFF] = *result;
    buffer_printf(&judging->causes, "%s%s", judging->causes.size ? " " : "", cause_name(cause));
}

static void note_difference(struct judging *judging, enum cause cause, const struct attempt *varied)
{
    struct station *station = judging->station;
    const struct output *reference = &judging->reference.compilation.output, *output = &varied->compilation.output;
    bool has_code =
        judging->reference.result.summary.outcome == OUTCOME_CODE && varied->result.summary.outcome == OUTCOME_CODE;
    judging->row->facts.reasons |= has_code ? outputs_compare(reference, output, &station->arena) : DIFF_OUTCOME;
    if (has_code && !judging->causes.size)
        print_difference(reference, output, station_names(station), &station->arena, &judging->evidence);
    else if (!has_code)
        buffer_printf(&judging->evidence, "With other %s it ends otherwise: %s\n", cause_name(cause),
                      failure_signature(station, varied));
    note_cause(judging, cause, &varied->result);
}

// Compiles the variation and the reference by turns. Returns whether each stays as it was, or else notes why not.
static bool is_steady(struct judging *judging, struct variation *variation, const struct attempt *varied)
{
    struct attempt first, again;
    compile_reference(judging->station, &first);
    for (unsigned i = 0; i < REPEATS; i++) {
        variation_compile(judging->station, variation, &again);
        bool steady = !varied || attempts_match(&again, varied);
        if (steady)
            compile_reference(judging->station, &again);
        if (!steady || !attempts_match(&again, &first)) {
            note_difference(judging, CAUSE_NONE,
                            !attempts_match(&again, &judging->reference) ? &again
                            : steady                                     ? &first
                                                                         : varied);
            return false;
        }
    }
    if (attempts_match(&first, &judging->reference))
        return true;
    // Only the first compile was different, and only it came after another context.
    note_difference(judging, judging->order_matters ? CAUSE_ORDER : CAUSE_NONE, &first);
    return false;
}

// Returns whether other variations can still be told apart.
static bool try_variation(struct judging *judging, enum cause cause)
{
    struct station *station = judging->station;
    struct row *row = judging->row;
    struct variation variation = variation_plan(station, &judging->reference, cause, judging->seed);
    struct attempt varied;
    variation_compile(station, &variation, &varied);
    if (varied.result.result == RESULT_MISS) {
        row->failure =
            arena_printf(&station->arena, "%s, with other %s", varied.compilation.failure, cause_name(cause));
        return true;
    }
    judging->coverage.checked[cause] = 1;
    judging->coverage.moved_handles += variation.renumbering.groups.count;
    judging->coverage.pinned_handles += variation.renumbering.pinned;
    if (attempts_match(&varied, &judging->reference))
        return true;
    if (!is_steady(judging, &variation, &varied))
        return false;
    if (cause == CAUSE_HANDLES && !varied.crash) {
        narrow_handles(station, &variation, &varied);
        print_moving_handles(station, &variation.renumbering, &judging->evidence);
    }
    note_difference(judging, cause, &varied);
    return true;
}

// The order's compiles left only their summaries.
static void note_order(struct judging *judging, const struct side_result *result)
{
    const struct summary *a = &judging->reference.result.summary, *b = &result->summary;
    judging->row->facts.reasons |= a->outcome != b->outcome ? DIFF_OUTCOME : DIFF_CODE;
    note_cause(judging, CAUSE_ORDER, result);
}

static void attach_finding(struct judging *judging)
{
    struct station *station = judging->station;
    const struct selected_pack *selected = station->selected;
    struct row *row = judging->row;
    row->failure = arena_printf(&station->arena, "depends on %s (-seed %" PRIu64 ")", buffer_string(&judging->causes),
                                judging->seed);
    const char *contexts = judging->coverage.differing[CAUSE_ORDER]
                               ? arena_printf(&station->arena, "%u-%u", selected_index(selected, 0),
                                              selected_index(selected, (uint32_t)selected->positions.count - 1))
                               : arena_printf(&station->arena, "%u", station->index);
    const char *repeat = arena_printf(&station->arena, " -seed %" PRIu64 " -c %s", judging->seed, contexts);
    row_attach(row, ATTACHMENT_REPEAT, repeat, strlen(repeat), &station->arena);
    row_attach(row, ATTACHMENT_EVIDENCE, judging->evidence.bytes, judging->evidence.size, &station->arena);
}

void judge_determinism(struct station *station, uint64_t seed, const struct ordered_results *ordered, struct row *row)
{
    struct judging judging = {station, seed, .row = row};
    compile_reference(station, &judging.reference);
    station_report(station, &judging.reference, row);
    row->facts.sides[DIFF] = judging.reference.result;
    row->facts.sides[DIFF].borrowed = row->facts.sides[DIFF].made_up = 0;
    if (judging.reference.result.result != RESULT_SUCCESS)
        return;
    const struct side_result *reordered = NULL;
    for (const struct side_result *result = ordered->items; result < ordered->items + ORDER_COUNT; result++)
        reordered = summaries_match(&result->summary, &judging.reference.result.summary) ? reordered : result;
    judging.order_matters = reordered != NULL;
    judging.coverage.checked[CAUSE_NONE] = 1;
    judging.coverage.checked[CAUSE_ORDER] = station->selected->positions.count > 1;
    bool steady = true;
    for (enum cause cause = CAUSE_HANDLES; steady && cause < CAUSE_ORDER; cause++)
        steady = try_variation(&judging, cause);
    if (steady && reordered && is_steady(&judging, &(struct variation){.cause = CAUSE_NONE}, NULL))
        note_order(&judging, reordered);
    if (judging.causes.size)
        attach_finding(&judging);
    else if (row->failure)
        row->facts.sides[DIFF] = (struct side_result){.result = RESULT_MISS, .summary.outcome = OUTCOME_MISS};
    // Whatever a variation came to, the finding is a difference.
    if (judging.causes.size)
        row->facts.sides[DIFF].result = RESULT_SUCCESS;
    row_attach(row, ATTACHMENT_COVERAGE, &judging.coverage, sizeof judging.coverage, &station->arena);
    buffer_free(&judging.causes);
    buffer_free(&judging.evidence);
}
