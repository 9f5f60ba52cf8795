// Decides which compiles a context needs, and what their results mean.
#include "replay/asmdiffs/compare.h"

#include "diff/verdict.h"
#include "replay/asmdiffs/known_base.h"
#include "replay/triage/triage.h"

void replay_context(struct explainer *explainer, const struct worker_state *worker, struct row *row)
{
    const struct context *context = worker->input.context;
    struct compile_result result = compile_side(worker, BASE, ANSWERS_IN_ORDER);
    // A failure may take an inline that a mark prevents, and without its marker the mark may not be this JIT's.
    if (result.has_marks_without_marker && result.side.result != RESULT_ERROR) {
        struct compile_result unmarked = compile_side(worker, BASE, ANSWERS_UNMARKED);
        result = unmarked.side.result == RESULT_ERROR ? unmarked : result;
    }
    row_take_result(worker, &result, row);
    if (explainer)
        explain_row(explainer, worker, &result, 1, row);
    if (result.side.result > RESULT_SKIPPED || context->recorded.outcome == OUTCOME_UNKNOWN)
        return;
    struct recording_check check =
        check_against_recording(context, &result.side.summary, &result.compilation.output, worker->arena);
    // A setting that is read during a compile may be one that we cannot know to differ.
    bool must_match = worker->settings[BASE].as_recorded && !result.compilation.read_settings;
    row->facts.match = !check.checked   ? MATCH_UNCHECKED
                       : !check.differs ? MATCH_YES
                       : must_match     ? MATCH_MISMATCHED
                                        : MATCH_NO;
    if (row->facts.match != MATCH_MISMATCHED)
        return;
    LOCAL_BUFFER(parts);
    diff_reasons_text(&parts, check.reasons);
    row->failure =
        arena_printf(worker->arena, "the recording JIT did not make the recorded output: %s",
                     check.reasons ? buffer_string(&parts) : "the recording does not tell which part differs");
}

static enum result worse_result(const struct compile_result results[SIDES])
{
    return MAX(results[BASE].side.result, results[DIFF].side.result);
}

static unsigned reasons_between(const struct worker_state *worker, const struct compile_result results[SIDES])
{
    const struct summary *base = &results[BASE].side.summary, *diff = &results[DIFF].side.summary;
    if (worse_result(results) > RESULT_SKIPPED || summaries_match(base, diff))
        return 0;
    if (base->outcome != OUTCOME_CODE || diff->outcome != OUTCOME_CODE)
        return DIFF_OUTCOME;
    return outputs_compare(&results[BASE].compilation.output, &results[DIFF].compilation.output, worker->arena);
}

// Where another thread changed an answer in mid-compile, the first answers alone can lead to a query that was never
// asked. The recorded order has no such gap, but it can make a false diff, so it is trusted only to show that there is
// none. A JIT that fails on it has failed all the same.
static void retry_in_order(const struct worker_state *worker, struct compile_result results[SIDES])
{
    struct compile_result retries[SIDES];
    for (enum side_index side = BASE; side < SIDES; side++) {
        retries[side] = compile_side(worker, side, ANSWERS_IN_ORDER);
        if (retries[side].side.result == RESULT_ERROR)
            results[side] = retries[side];
        if (retries[side].side.result != RESULT_SUCCESS)
            return;
        retries[side].side.reusable = false;
    }
    if (!reasons_between(worker, retries))
        memcpy(results, retries, sizeof retries);
}

// The diff side has been compiled.
static void compile_base(const struct worker_state *worker, struct compile_result results[SIDES])
{
    results[BASE] = compile_side(worker, BASE, ANSWERS_FIRST);
    if (results[BASE].side.result == RESULT_MISS && results[DIFF].side.result != RESULT_ERROR &&
        worker->input.context->flags & CONTEXT_AMBIGUOUS)
        retry_in_order(worker, results);
}

// Without its marker, it is not known whether a JIT would have made a mark. So sides that agree with such marks must
// also agree without them. Returns whether they do not, and then replaces the results.
static bool differ_unmarked(const struct worker_state *worker, struct compile_result results[SIDES])
{
    struct compile_result unmarked[SIDES];
    if (!results[DIFF].has_marks_without_marker || results[DIFF].side.result == RESULT_ERROR)
        return false;
    unmarked[DIFF] = compile_side(worker, DIFF, ANSWERS_UNMARKED);
    if (unmarked[DIFF].side.result != RESULT_ERROR && worker->settings[BASE].as_recorded &&
        summaries_match(&unmarked[DIFF].side.summary, &results[DIFF].side.summary))
        return false;
    unmarked[BASE] = compile_side(worker, BASE, ANSWERS_UNMARKED);
    if (worse_result(unmarked) <= RESULT_SKIPPED && !reasons_between(worker, unmarked))
        return false;
    memcpy(results, unmarked, sizeof unmarked);
    return true;
}

static void take_results(const struct worker_state *worker, const struct compile_result results[SIDES], struct row *row)
{
    row_take_result(worker, &results[BASE], row);
    row_take_result(worker, &results[DIFF], row);
    row->facts.reasons = reasons_between(worker, results);
}

void compare_sides(const struct worker_state *worker, struct row *row)
{
    struct compile_result results[SIDES];
    results[DIFF] = compile_side(worker, DIFF, ANSWERS_FIRST);
    compile_base(worker, results);
    take_results(worker, results, row);
}

struct main_job {
    struct explainer explainer;
    struct known_bases known;
};

// The base is compiled only where its result is not known, or where the diff side's is another.
static void diff_context(struct main_job *job, const struct worker_state *worker, struct row *row)
{
    struct cached_result known = known_base(&job->known, worker);
    struct compile_result results[SIDES];
    results[DIFF] = compile_side(worker, DIFF, ANSWERS_FIRST);
    bool has_base = !known.present || (results[DIFF].side.result <= RESULT_SKIPPED &&
                                       !summaries_match(&known.summary, &results[DIFF].side.summary));
    if (has_base)
        compile_base(worker, results);
    if (!has_base || (results[BASE].side.result != RESULT_ERROR && !reasons_between(worker, results)))
        has_base |= differ_unmarked(worker, results);
    if (has_base) {
        take_results(worker, results, row);
        row->facts.sides[BASE].reusable &= !known.present && may_cache_base(worker);
        explain_row(&job->explainer, worker, results, SIDES, row);
        return;
    }
    row->facts.sides[BASE] = (struct side_result){.made_up = known.made_up, .cached = true, .summary = known.summary};
    row_attach(row, ATTACHMENT_METRICS(BASE), known.metrics, known.metrics_size, worker->arena);
    row_take_result(worker, &results[DIFF], row);
    explain_row(&job->explainer, worker, &results[DIFF], 1, row);
}

static void process_context(void *state, const struct worker_state *worker, UNUSED struct task task, struct row *row)
{
    struct main_job *job = state;
    if (job->explainer.profile)
        row->facts.profile.samples = samples_of(job->explainer.profile, row);
    if (engine_sides(worker->engine)->count == SIDES)
        diff_context(job, worker, row);
    else
        replay_context(&job->explainer, worker, row);
}

static bool prepare(void *state, struct run *run, struct error *error)
{
    struct explainer *explainer = &((struct main_job *)state)->explainer;
    explainer->config = run->config;
    explainer->profile = run->config->profile ? read_run_profile(run, error) : NULL;
    return explainer->profile || !run->config->profile;
}

static void receive(void *state, struct run *run, struct task task, const struct row *row)
{
    if (engine_sides(run->engine)->count == SIDES)
        known_bases_add(&((struct main_job *)state)->known, run->engine, task, row);
}

int run_main_job(const struct run_config *config, struct error *error)
{
    struct main_job *job = allocate_zeroed(1, sizeof *job);
    bool has_diff = config_has_diff_side(&config->engine);
    struct run_kind kind = {.name = has_diff ? "asmdiffs" : "replay",
                            .state = job,
                            .has_diff_columns = has_diff,
                            .prepare = prepare,
                            .process_context = process_context,
                            .receive = receive};
    int code = run_contexts(&kind, config, error);
    known_bases_free(&job->known);
    profile_free(job->explainer.profile);
    free(job);
    return code;
}
