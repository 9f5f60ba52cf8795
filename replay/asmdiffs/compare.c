// Judges a context, against its recording or between two sides.
#include "replay/asmdiffs/compare.h"

#include "diff/report/terminal.h"
#include "diff/verdict.h"
#include "replay/asmdiffs/explain.h"
#include "replay/asmdiffs/profile.h"
#include "replay/engine/base_cache.h"

// The explainer may be NULL.
static void weigh(const struct explainer *explainer, struct row *row)
{
    if (explainer && explainer->profile)
        row->facts.profile.samples = heat_samples(explainer->profile, row);
}

void judge_replay(void *state, struct station *station, struct row *row)
{
    const struct context *context = station->context;
    weigh(state, row);
    struct attempt attempt = station_attempt(station, BASE, ANSWERS_IN_ORDER);
    station_compile(station, &attempt);
    station_report(station, &attempt, row);
    explain_row(state, station, &attempt, 1, row);
    if (attempt.result.result > RESULT_SKIPPED || context->recorded.outcome == OUTCOME_UNKNOWN)
        return;
    // A setting that is read during a compile may be one that we cannot know to differ.
    bool expected = station->settings[BASE].as_recorded && !attempt.compilation.read_settings;
    struct recording_check check =
        check_against_recording(context, &attempt.result.summary, &attempt.compilation.output, &station->arena);
    row->facts.match = !check.checked   ? MATCH_UNCHECKED
                       : !check.differs ? MATCH_YES
                       : expected       ? MATCH_MISMATCHED
                                        : MATCH_NO;
    if (row->facts.match != MATCH_MISMATCHED)
        return;
    struct buffer parts = {0};
    diff_reasons_text(&parts, check.reasons);
    row->failure =
        arena_printf(&station->arena, "the recording JIT did not make the recorded output: %s",
                     check.reasons ? buffer_string(&parts) : "the recording does not tell which part differs");
    buffer_free(&parts);
}

static bool prepare_explainer(void *state, struct run *run, struct error *error)
{
    struct explainer *explainer = state;
    explainer->profile = options.profile ? heat_read(run, error) : NULL;
    return explainer->profile || !options.profile;
}

static bool show_results(void *state, struct run *run, struct buffer *summary, struct error *error)
{
    (void)state;
    return terminal_write_diffs(&run->results, summary, error);
}

int run_replay(struct error *error)
{
    struct explainer explainer = {0};
    int code = run_contexts(
        &(struct run_kind){"replay", &explainer, false, prepare_explainer, judge_replay, .conclude = show_results},
        error);
    profile_free(explainer.profile);
    return code;
}

static void compile_side(struct station *station, enum side_index side, enum answer_order order,
                         struct attempt *attempt)
{
    *attempt = station_attempt(station, side, order);
    station_compile(station, attempt);
}

static unsigned reasons_between(struct station *station, const struct attempt attempts[SIDES])
{
    const struct side_result *base = &attempts[BASE].result, *diff = &attempts[DIFF].result;
    if (MAX(base->result, diff->result) > RESULT_SKIPPED || summaries_match(&base->summary, &diff->summary))
        return 0;
    if (base->summary.outcome != OUTCOME_CODE || diff->summary.outcome != OUTCOME_CODE)
        return DIFF_OUTCOME;
    return outputs_compare(&attempts[BASE].compilation.output, &attempts[DIFF].compilation.output, &station->arena);
}

// Where another thread changed an answer in mid-compile, the first answers alone can lead to a question that was never
// asked. The recorded order has no such gap, but it can make a false diff, so it is trusted only to show that there is
// none. A JIT that fails on it has failed all the same.
static void retry_in_order(struct station *station, struct attempt attempts[SIDES])
{
    struct attempt retries[SIDES];
    for (enum side_index side = BASE; side < SIDES; side++) {
        compile_side(station, side, ANSWERS_IN_ORDER, &retries[side]);
        if (retries[side].result.result == RESULT_ERROR)
            attempts[side] = retries[side];
        if (retries[side].result.result != RESULT_SUCCESS)
            return;
        retries[side].result.reusable = false;
    }
    if (!reasons_between(station, retries))
        memcpy(attempts, retries, sizeof retries);
}

// Without its marking context, it is not known whether a JIT would have made a mark. So sides that agree with such
// marks must also agree without them. Returns whether they do not, and then puts those compiles in the attempts.
static bool differ_unmarked(struct station *station, struct attempt attempts[SIDES])
{
    struct attempt unmarked[SIDES];
    if (!attempts[DIFF].has_marks_without_marker || attempts[DIFF].result.result == RESULT_ERROR)
        return false;
    compile_side(station, DIFF, ANSWERS_UNMARKED, &unmarked[DIFF]);
    if (unmarked[DIFF].result.result != RESULT_ERROR && station->settings[BASE].as_recorded &&
        summaries_match(&unmarked[DIFF].result.summary, &attempts[DIFF].result.summary))
        return false;
    compile_side(station, BASE, ANSWERS_UNMARKED, &unmarked[BASE]);
    if (MAX(unmarked[BASE].result.result, unmarked[DIFF].result.result) <= RESULT_SKIPPED &&
        !reasons_between(station, unmarked))
        return false;
    memcpy(attempts, unmarked, sizeof unmarked);
    return true;
}

static void report_sides(struct station *station, struct attempt attempts[SIDES], struct row *row)
{
    station_report(station, &attempts[BASE], row);
    station_report(station, &attempts[DIFF], row);
    row->facts.reasons = reasons_between(station, attempts);
}

// The diff side has been compiled.
static void compare_with_base(struct station *station, struct attempt attempts[SIDES], struct row *row)
{
    compile_side(station, BASE, ANSWERS_FIRST, &attempts[BASE]);
    if (attempts[BASE].result.result == RESULT_MISS && attempts[DIFF].result.result != RESULT_ERROR &&
        station->context->flags & CONTEXT_AMBIGUOUS)
        retry_in_order(station, attempts);
    if (attempts[BASE].result.result != RESULT_ERROR && !reasons_between(station, attempts))
        differ_unmarked(station, attempts);
    report_sides(station, attempts, row);
}

void compare_sides(struct station *station, struct attempt attempts[SIDES], struct row *row)
{
    compile_side(station, DIFF, ANSWERS_FIRST, &attempts[DIFF]);
    compare_with_base(station, attempts, row);
}

struct asmdiffs {
    // In a worker.
    struct cached_pack cached;
    const struct selected_pack *cached_batch;
    struct explainer explainer;

    // In the parent, for each batch.
    struct batch_notes {
        struct buffer notes;
        uint32_t rows;
    } * packs;
    size_t batch_count;
    bool wrote;
};

// A recording names only the JIT's own file, and nothing that it loads. One that made no code in its trial run may not
// have loaded all yet.
static bool is_one_file(const struct side *side)
{
    return hash_equal(side->jit.content, side->jit.file_content) && side->targets != UINT32_MAX;
}

// `present` is false where the base must be compiled.
static struct cached_result known_base(struct asmdiffs *asmdiffs, struct station *station)
{
    const struct effective_settings *settings = &station->settings[BASE];
    const struct context *context = station->context;
    const struct side *side = &station->sides->items[BASE];
    if (options.no_cache || settings->prints)
        return (struct cached_result){0};
    if (settings->as_recorded && is_one_file(side) && !settings->has_metrics && context_digest_is_current(context) &&
        context->recorded.outcome < OUTCOME_SKIPPED &&
        !(context->flags & (CONTEXT_AMBIGUOUS | CONTEXT_LATE_SETTINGS | CONTEXT_UNDESCRIBED)))
        return (struct cached_result){.present = true, .summary = context->recorded};
    if (asmdiffs->cached_batch != station->selected)
        cache_load(&asmdiffs->cached, cache_key(side, settings, station->selected->pack));
    asmdiffs->cached_batch = station->selected;
    return asmdiffs->cached.results[station->index - station->selected->pack->first];
}

static void judge_diff(void *state, struct station *station, struct row *row)
{
    struct asmdiffs *asmdiffs = state;
    weigh(&asmdiffs->explainer, row);
    struct cached_result known = known_base(asmdiffs, station);
    struct attempt attempts[SIDES];
    compile_side(station, DIFF, ANSWERS_FIRST, &attempts[DIFF]);
    struct side_result *base = &row->facts.sides[BASE];
    bool needs_base = !known.present || (attempts[DIFF].result.result <= RESULT_SKIPPED &&
                                         !summaries_match(&known.summary, &attempts[DIFF].result.summary));
    if (needs_base) {
        compare_with_base(station, attempts, row);
    } else if (differ_unmarked(station, attempts)) {
        report_sides(station, attempts, row);
    } else {
        *base = (struct side_result){.made_up = known.made_up, .known = true, .summary = known.summary};
        row_attach(row, ATTACHMENT_METRICS(BASE), known.metrics, known.metrics_size, &station->arena);
        station_report(station, &attempts[DIFF], row);
        explain_row(&asmdiffs->explainer, station, &attempts[DIFF], 1, row);
        return;
    }
    base->reusable &= !known.present && !options.no_cache && !station->settings[BASE].prints;
    explain_row(&asmdiffs->explainer, station, attempts, SIDES, row);
}

static bool prepare_diff(void *state, struct run *run, struct error *error)
{
    struct asmdiffs *asmdiffs = state;
    asmdiffs->batch_count = run->selection.packs.count;
    asmdiffs->packs = allocate_zeroed(asmdiffs->batch_count, sizeof *asmdiffs->packs);
    return prepare_explainer(&asmdiffs->explainer, run, error);
}

static void remember_base(void *state, struct run *run, struct task task, const struct row *row)
{
    struct asmdiffs *asmdiffs = state;
    const struct selected_pack *selected = &run->selection.packs.items[task.group];
    struct batch_notes *gathered = &asmdiffs->packs[task.group];
    if (row->facts.sides[BASE].reusable)
        cache_note(&gathered->notes, selected->positions.items[task.item], row);
    if (++gathered->rows < selected->positions.count || !gathered->notes.size)
        return;
    struct effective_settings settings = side_settings(&run->sides.items[BASE], selected->pack->process);
    cache_add(cache_key(&run->sides.items[BASE], &settings, selected->pack), &gathered->notes);
    asmdiffs->wrote = true;
}

int run_asmdiffs(struct error *error)
{
    struct asmdiffs *asmdiffs = allocate_zeroed(1, sizeof *asmdiffs);
    int code = run_contexts(&(struct run_kind){"asmdiffs", asmdiffs, true, prepare_diff, judge_diff,
                                               .receive = remember_base, .conclude = show_results},
                            error);
    if (asmdiffs->wrote)
        cache_files_trim();
    for (size_t i = 0; i < asmdiffs->batch_count; i++)
        buffer_free(&asmdiffs->packs[i].notes);
    profile_free(asmdiffs->explainer.profile);
    free(asmdiffs->packs);
    free(asmdiffs);
    return code;
}
