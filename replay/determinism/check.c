// Tries each variation on a context. A difference is blamed on a change only once repeats have shown that it comes and
// goes with that change.
#include "replay/determinism/check.h"

#include "diff/listing/render.h"
#include "diff/results/facts.h"
#include "diff/verdict.h"
#include "replay/triage/triage.h"

#include <inttypes.h>

enum {
    REPEATS = 8,
    CONTEXT_LINES = 2,
    SHOWN_LINES = 24,
};

struct checking {
    const struct worker_state *worker;
    uint64_t seed;
    const struct ordered_results *ordered;
    struct row *row;
    struct compile_result reference;
    struct coverage coverage;
    struct buffer causes, evidence;
    bool order_matters;
};

const char *cause_name(enum cause cause)
{
    return (const char *[]){CAUSES(AS_NAME)}[cause];
}

const char *cause_meaning(enum cause cause)
{
#define AS_MEANING(cause, name, meaning) meaning,
    return (const char *[]){CAUSES(AS_MEANING)}[cause];
}

static bool results_match(const struct compile_result *a, const struct compile_result *b)
{
    return summaries_match(&a->side.summary, &b->side.summary);
}

// The first lines of a diff of their listings.
static void print_difference(const struct output *reference, const struct output *varied, struct context_names *names,
                             struct arena *arena, struct buffer *out)
{
    struct error error;
    struct address_namer namer = {context_names_address, names};
    const struct alignment *alignment = align_outputs(reference, varied, namer, arena, &error);
    LOCAL_BUFFER(text);
    if (alignment)
        render_diff(&text, alignment, CONTEXT_LINES, arena);
    else
        buffer_text(&text, error.message);
    struct lines lines = lines_of(buffer_string(&text));
    for (const char *line; lines.number <= SHOWN_LINES && (line = lines_next(&lines));)
        buffer_printf(out, "%s\n", lines.number <= SHOWN_LINES ? line : "...");
}

static void note_cause(struct checking *checking, enum cause cause, const struct side_result *result)
{
    checking->coverage.differing[cause] = 1;
    if (!checking->causes.size)
        checking->row->facts.sides[DIFF] = *result;
    buffer_printf(&checking->causes, "%s%s", checking->causes.size ? " " : "", cause_name(cause));
}

static void note_difference(struct checking *checking, enum cause cause, const struct compile_result *varied)
{
    const struct worker_state *worker = checking->worker;
    const struct output *reference = &checking->reference.compilation.output, *output = &varied->compilation.output;
    bool has_code =
        checking->reference.side.summary.outcome == OUTCOME_CODE && varied->side.summary.outcome == OUTCOME_CODE;
    checking->row->facts.reasons |= has_code ? outputs_compare(reference, output, worker->arena) : DIFF_OUTCOME;
    if (has_code && !checking->causes.size)
        print_difference(reference, output, worker_names(worker), worker->arena, &checking->evidence);
    else if (!has_code)
        buffer_printf(&checking->evidence, "With other %s it ends otherwise: %s\n", cause_name(cause),
                      failure_signature(worker, varied));
    note_cause(checking, cause, &varied->side);
}

// Compiles the variation and the reference by turns. Returns whether each stays as it was, or else notes why not.
static bool is_steady(struct checking *checking, struct variation *variation, const struct compile_result *varied)
{
    struct compile_result first, again;
    first = compile_reference(checking->worker);
    for (unsigned i = 0; i < REPEATS; i++) {
        again = variation_compile(checking->worker, variation);
        bool steady = !varied || results_match(&again, varied);
        if (steady)
            again = compile_reference(checking->worker);
        if (!steady || !results_match(&again, &first)) {
            note_difference(checking, CAUSE_NONE,
                            !results_match(&again, &checking->reference) ? &again
                            : steady                                     ? &first
                                                                         : varied);
            return false;
        }
    }
    if (results_match(&first, &checking->reference))
        return true;
    // Only the first compile was different, and only it came after another context.
    note_difference(checking, checking->order_matters ? CAUSE_ORDER : CAUSE_NONE, &first);
    return false;
}

// Returns whether other variations can still be told apart.
static bool try_variation(struct checking *checking, enum cause cause)
{
    const struct worker_state *worker = checking->worker;
    struct row *row = checking->row;
    struct variation variation = variation_plan(worker, &checking->reference, cause, checking->seed);
    struct compile_result varied = variation_compile(worker, &variation);
    if (varied.side.result == RESULT_MISS) {
        row_add_miss(row, &varied.compilation, worker->input.context->process->interface);
        row->failure = arena_printf(worker->arena, "%s, with other %s", varied.compilation.failure, cause_name(cause));
        return true;
    }
    checking->coverage.checked[cause] = 1;
    checking->coverage.moved_handles += variation.renumbering.groups.count;
    checking->coverage.pinned_handles += variation.renumbering.pinned;
    if (results_match(&varied, &checking->reference))
        return true;
    if (!is_steady(checking, &variation, &varied))
        return false;
    if (cause == CAUSE_HANDLES && !varied.crash) {
        narrow_handles(worker, &variation, &varied);
        print_moving_handles(worker, &variation.renumbering, &checking->evidence);
    }
    note_difference(checking, cause, &varied);
    return true;
}

// The order's compiles left only their summaries.
static void note_order(struct checking *checking, const struct side_result *result)
{
    const struct summary *a = &checking->reference.side.summary, *b = &result->summary;
    checking->row->facts.reasons |= a->outcome != b->outcome ? DIFF_OUTCOME : DIFF_CODE;
    note_cause(checking, CAUSE_ORDER, result);
}

static void attach_finding(struct checking *checking)
{
    const struct worker_state *worker = checking->worker;
    struct row *row = checking->row;
    row->failure = arena_printf(worker->arena, "depends on %s (-seed %" PRIu64 ")", buffer_string(&checking->causes),
                                checking->seed);
    const char *contexts = checking->coverage.differing[CAUSE_ORDER]
                               ? arena_printf(worker->arena, "%u-%u", checking->ordered->first, checking->ordered->last)
                               : arena_printf(worker->arena, "%u", worker->input.id.index);
    const char *repeat = arena_printf(worker->arena, " -seed %" PRIu64 " -c %s", checking->seed, contexts);
    row_add_explanation(row, buffer_string(&checking->evidence), repeat, worker->arena);
}

void check_determinism(const struct worker_state *worker, uint64_t seed, const struct ordered_results *ordered,
                       struct row *row)
{
    struct checking checking = {worker, seed, ordered, .row = row};
    checking.reference = compile_reference(worker);
    row_take_result(worker, &checking.reference, row);
    row->facts.sides[DIFF] = checking.reference.side;
    row->facts.sides[DIFF].borrowed = row->facts.sides[DIFF].made_up = 0;
    if (checking.reference.side.result != RESULT_SUCCESS)
        return;
    const struct side_result *reordered = NULL;
    for (const struct side_result *result = ordered->items; result < ordered->items + ORDER_COUNT; result++)
        reordered = summaries_match(&result->summary, &checking.reference.side.summary) ? reordered : result;
    checking.order_matters = reordered != NULL;
    checking.coverage.checked[CAUSE_NONE] = 1;
    checking.coverage.checked[CAUSE_ORDER] = ordered->first != ordered->last;
    bool steady = true;
    for (enum cause cause = CAUSE_HANDLES; steady && cause < CAUSE_ORDER; cause++)
        steady = try_variation(&checking, cause);
    if (steady && reordered && is_steady(&checking, &(struct variation){.cause = CAUSE_NONE}, NULL))
        note_order(&checking, reordered);
    if (checking.causes.size)
        attach_finding(&checking);
    else if (row->failure)
        row->facts.sides[DIFF] = (struct side_result){.result = RESULT_MISS, .summary.outcome = OUTCOME_MISS};
    // Whatever a variation came to, the finding is a difference.
    if (checking.causes.size)
        row->facts.sides[DIFF].result = RESULT_SUCCESS;
    row_attach(row, ATTACHMENT_COVERAGE, &checking.coverage, sizeof checking.coverage, worker->arena);
    buffer_free(&checking.causes);
    buffer_free(&checking.evidence);
}
