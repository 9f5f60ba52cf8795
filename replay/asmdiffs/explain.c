// Gives a row the listings and dumps that diff/report/attachments.h names, but only those that the options call for.
#include "replay/asmdiffs/explain.h"

#include "diff/debug/origins.h"
#include "diff/report/attachments.h"
#include "diff/verdict.h"
#include "replay/triage/triage.h"
#include "support/escape.h"

struct explaining {
    struct explainer *explainer;
    const struct worker_state *worker;
    const struct compile_result *results;
    struct row *row;
    bool for_report, whole, has_failed;
    struct output outputs[SIDES]; // Those of the results, at times with the inline scopes of `again`.
    struct recompiled again[SIDES];
    struct alignment *alignment;
    const struct profile_weight *weights;
};

// Attaches the explainer's text, and empties it.
static void attach(struct explaining *explaining, const char *kind, bool compressed)
{
    struct explainer *explainer = explaining->explainer;
    if (compressed)
        attachment_compress(&explainer->compressed, &explainer->text);
    const struct buffer *content = compressed ? &explainer->compressed : &explainer->text;
    row_attach(explaining->row, kind, content->bytes, content->size, explaining->worker->arena);
    explainer->text.size = 0;
}

// The two files are compared as text, so either both are the JITs' or both are ours.
static void attach_dasm(struct explaining *explaining)
{
    const struct worker_state *worker = explaining->worker;
    const struct recompiled *again = explaining->again;
    const char *listings[SIDES] = {again[BASE].printed ? dasm_find(again[BASE].printed) : NULL};
    listings[DIFF] = listings[BASE] && again[DIFF].printed ? dasm_find(again[DIFF].printed) : NULL;
    const char *name = arena_printf(worker->arena, "%s (%s)",
                                    context_names_method(worker_names(worker), context_method(worker->input.context)),
                                    tier_name(worker->input.context->tier));
    for (enum side_index side = BASE; side < SIDES; side++) {
        LOCAL_BUFFER(own);
        if (!listings[DIFF]) {
            buffer_text(&own, "; Disassembled by replay: a JIT gave no listing of this code.\n");
            render_listing(&own, explaining->alignment->sides[side], false);
        }
        struct dasm_method method = {name, explaining->results[side].side.summary.metrics[METRIC_CODE_BYTES],
                                     output_instruction_count(explaining->alignment->sides[side]->output)};
        dasm_write(&explaining->explainer->text, &method, listings[DIFF] ? listings[side] : buffer_string(&own));
        attach(explaining, ATTACHMENT_DASM(side), true);
    }
}

// Both sides get them or neither, since scopes that only one side had would all seem to have changed.
static void set_inline_scopes(struct explaining *explaining, bool from_second_compile)
{
    bool both = from_second_compile;
    for (enum side_index side = BASE; side < SIDES; side++) {
        explaining->outputs[side] = explaining->results[side].compilation.output;
        both &= explaining->again[side].rich || explaining->outputs[side].inline_tree.count;
    }
    for (enum side_index side = BASE; both && side < SIDES; side++)
        take_inline_scopes(&explaining->outputs[side], explaining->again[side].rich);
}

// Inline scopes that the run did not ask for give the notes, but are no part of the diff that is shown.
static void attach_listings(struct explaining *explaining)
{
    struct buffer *text = &explaining->explainer->text;
    struct arena *arena = explaining->worker->arena;
    set_inline_scopes(explaining, true);
    if (explaining->for_report) {
        attach_dasm(explaining);
        row_add_edit(explaining->row, explaining->alignment, method_namer_of(explaining->worker), arena);
    }
    annotate_alignment(explaining->alignment, method_namer_of(explaining->worker), arena);
    set_inline_scopes(explaining, false);
    if (explaining->for_report) {
        comparison_listing(text, explaining->alignment, explaining->weights, arena);
        attach(explaining, ATTACHMENT_LISTING, true);
    }
    comparison_note_samples(explaining->alignment, explaining->weights, arena);
    comparison_short_diff(text, explaining->alignment, arena);
    attach(explaining, ATTACHMENT_SHORT_DIFF, false);
    if (explaining->whole) {
        render_diff(text, explaining->alignment, UINT32_MAX, arena);
        attach(explaining, ATTACHMENT_WHOLE_DIFF, false);
    }
}

static bool shows_whole_diffs(const struct worker_state *worker)
{
    const struct selection *selection = engine_selection(worker->engine);
    return (selection->selector->contexts || selection->selector->name) && selection->context_count <= TERMINAL_HANDFUL;
}

// The row keeps its verdict, and the cause stands where its listing would.
static void note_unexplained(const struct worker_state *worker, const char *cause, struct row *row)
{
    row->facts.debug.not_checked++;
    LOCAL_BUFFER(text);
    LOCAL_BUFFER(compressed);
    buffer_printf(&text, "%c\treplay could not list this code, nor check its debug ranges: ", MARK_TEXT);
    escape_whole_line(&text, cause);
    const char *line = strchr(buffer_string(&text), '\t') + 1;
    if (!row->failure)
        row->failure = arena_copy(worker->arena, line, strlen(line) - 1);
    row_attach(row, ATTACHMENT_SHORT_DIFF, line, strlen(line), worker->arena);
    if (shows_whole_diffs(worker))
        row_attach(row, ATTACHMENT_WHOLE_DIFF, line, strlen(line), worker->arena);
    attachment_compress(&compressed, &text);
    row_attach(row, ATTACHMENT_LISTING, compressed.bytes, compressed.size, worker->arena);
}

static bool align(struct explaining *explaining, struct address_namer namer)
{
    const struct worker_state *worker = explaining->worker;
    const struct output *outputs[SIDES] = {&explaining->outputs[BASE], &explaining->outputs[DIFF]};
    set_inline_scopes(explaining, false);
    struct error error;
    explaining->alignment = align_outputs(outputs[BASE], outputs[DIFF], namer, worker->arena, &error);
    if (!explaining->alignment)
        note_unexplained(worker, error.message, explaining->row);
    explaining->has_failed = !explaining->alignment;
    return explaining->alignment;
}

// Most diffs are never shown and have no finding, and then the names of their addresses are not worth looking up.
static bool is_clean_without_names(struct explaining *explaining)
{
    return align(explaining, (struct address_namer){0}) &&
           ranges_are_clean(explaining->worker, explaining->alignment, explaining->row);
}

static void explain_diff(struct explainer *explainer, const struct worker_state *worker,
                         const struct compile_result results[SIDES], struct row *row)
{
    if (row->facts.reasons & DIFF_OUTCOME) {
        weigh_diff(explainer->profile, worker, NULL, row);
        return;
    }
    const struct run_config *config = explainer->config;
    struct explaining explaining = {explainer,
                                    worker,
                                    results,
                                    row,
                                    .for_report = config->outputs.report || config->outputs.results,
                                    .whole = shows_whole_diffs(worker)};
    bool shown = best_examples_add(&explainer->best, row) || explaining.for_report || explaining.whole ||
                 row->facts.profile.samples;
    if ((!shown && !config->check_debug && is_clean_without_names(&explaining)) || explaining.has_failed ||
        !align(&explaining, address_namer_of(worker)))
        return;
    explaining.weights = weigh_diff(explainer->profile, worker, explaining.alignment, row);
    for (enum side_index side = BASE; (shown || config->check_debug) && side < SIDES; side++)
        explaining.again[side] = recompile(worker, &results[side], explaining.for_report);
    // The findings must not depend on which diffs are shown.
    set_inline_scopes(&explaining, config->check_debug);
    check_ranges_across(worker, explaining.alignment, row);
    if (shown)
        attach_listings(&explaining);
}

void explain_row(struct explainer *explainer, const struct worker_state *worker, const struct compile_result *results,
                 size_t count, struct row *row)
{
    bool check_debug = explainer->config->check_debug;
    if (!row->facts.reasons && !check_debug)
        return;
    const struct crash *crash = step_begin(STEP_OPTIONAL, 0);
    if (crash) {
        struct compile_result crashed = {.request = results[count - 1].request, .crash = crash};
        note_unexplained(worker, failure_signature(worker, &crashed), row);
        return;
    }
    if (row->facts.reasons)
        explain_diff(explainer, worker, results, row);
    if (check_debug && (!row->facts.reasons || row->facts.reasons & DIFF_OUTCOME))
        check_ranges_of(worker, &results[count - 1], row);
    step_end();
}
