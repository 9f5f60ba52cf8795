// Compiles a repro as a replay of its saved file would. A miss never counts as a finding. Nor does a diff in which a
// side fails, or a failure with another signature.
#include "replay/minimize/trial.h"

#include "jitiface/replayer/synthesize.h"
#include "replay/determinism/check.h"
#include "replay/triage/triage.h"

#include <unistd.h>

enum {
    STEP_TEST_COMMAND = 1,
};

static enum answer_order usual_order(const struct trial *trial)
{
    return engine_sides(trial->engine)->count == SIDES ? ANSWERS_FIRST : ANSWERS_IN_ORDER;
}

// These are saved as they are, so they get only their own answers. Returns whether none crashed.
static bool compile_earlier(struct trial *trial)
{
    const struct repro *repro = trial->repro;
    for (uint32_t number = 1; number <= repro->earlier.count; number++) {
        struct compile_input input = {repro->earlier.items[number - 1], .number = number, .settings = repro->options,
                                      .own_answers_only = true};
        const struct worker_state *worker = engine_begin(trial->engine, input);
        for (enum side_index side = BASE; worker && side < engine_sides(trial->engine)->count; side++)
            if (compile_side(worker, side, usual_order(trial)).crash)
                trial->lost_earlier = number;
        if (trial->lost_earlier)
            return false;
    }
    return true;
}

static const struct worker_state *begin(const struct trial *trial, const struct context *context)
{
    const struct repro *repro = trial->repro;
    return engine_begin(trial->engine,
                        (struct compile_input){repro->origin, context, (uint32_t)repro->earlier.count + 1,
                                               repro->options, trial->rules->own_answers_only});
}

static struct compile_result compile_logged(const struct trial *trial, const struct worker_state *worker,
                                            enum side_index side, enum answer_order order)
{
    struct compile_request request = usual_request(worker, side, order);
    request.log = trial->log;
    request.marks = trial->rules->asked.determinism ? &recorded_marks : NULL;
    // A context that has not been edited must fail as it does in any other run.
    if (trial->repro->is_edited && !worker->input.own_answers_only)
        request.source.find = synthesize_addresses;
    struct compile_result result = compile(worker, &request);
    if (trial->rules->counts_recorded_rejections && result.side.summary.outcome == OUTCOME_REJECTED)
        result.side.result = RESULT_ERROR;
    struct error error;
    if (trial->log->shared->is_full && !fail(&error, "a compile used more than %d MB of answers", CALL_LOG_BYTES >> 20))
        engine_fail(trial->engine, &error);
    return result;
}

static struct finding failure_of(const struct worker_state *worker, const struct compile_result *result,
                                 const struct compile_result *other)
{
    const struct crash *crash = result->crash;
    return (struct finding){
        .kind = crash && crash->timed_out       ? FINDING_HANG
                : crash && crash->out_of_memory ? FINDING_OUT_OF_MEMORY
                                                : FINDING_FAILURE,
        .side = result->request.side,
        .other_side_compiles = other->side.result == RESULT_SUCCESS,
        .text = failure_signature(worker, result),
    };
}

// The repro with the answers that it has borrowed.
static struct repro completed(const struct trial *trial, struct arena *arena)
{
    struct repro repro = *trial->repro;
    struct usage usage = call_log_usage(trial->log, arena);
    repro_adopt(&repro, &usage, arena);
    return repro;
}

static struct finding diff_of(const struct trial *trial, struct arena *arena,
                              const struct compile_result results[SIDES])
{
    const struct summary *base = &results[BASE].side.summary, *diff = &results[DIFF].side.summary;
    struct finding finding = {FINDING_DIFF, .text = "the two sides differ"};
    if (base->outcome != diff->outcome) {
        const enum outcome outcomes[] = {base->outcome, diff->outcome};
        arena_push(arena, &finding.edits,
                   (struct edit){hash_bytes(outcomes, sizeof outcomes), "  the compiles end in different ways\n"});
        return finding;
    }
    if (hash_equal(base->digest, diff->digest))
        return (struct finding){0};
    // An edit's signature holds the names of helpers, and some of those were borrowed.
    struct repro repro = completed(trial, arena);
    ON_LEAVING(context_names_free) struct context_names names = {0};
    struct error error;
    context_names_load(&names, &repro.context);
    if (!edits_between(&results[BASE].compilation.output, &results[DIFF].compilation.output, context_names_address,
                       &names, arena, &finding.edits, &error))
        engine_fail(trial->engine, &error);
    return finding;
}

// The test may need answers that our own compiles did not, so it gets them all until the search is over.
static struct finding test_of(const struct trial *trial, struct arena *arena)
{
    struct repro candidate = completed(trial, arena);
    const char *path = arena_printf(arena, "%s/%d.db", trial->rules->folder, (int)getpid());
    struct error error;
    bool accepted = false;
    (void)unlink(path); // Left by a killed worker that had our number.
    if (!repro_save(&candidate, engine_selection(trial->engine), path, &error)) {
        engine_fail(trial->engine, &error);
    } else if (!step_begin(STEP_FOREIGN, STEP_TEST_COMMAND)) {
        accepted = test_command_accepts(trial->rules->asked.test, path);
        step_end();
    }
    worker_take_printed(NULL);
    (void)unlink(path);
    return (struct finding){accepted ? FINDING_ACCEPTED : FINDING_NONE, .text = "the test accepts it"};
}

// The order that is compared with this one is that in which the context comes first. How handles are renumbered depends
// on which there are, so an edited context is checked as it would be saved.
static struct finding nondeterminism_of(struct trial *trial, struct arena *arena)
{
    struct usage usage = call_log_usage(trial->log, arena);
    struct repro repro = trial->repro->is_edited ? repro_pruned(*trial->repro, &usage, arena) : *trial->repro;
    struct context context = context_copy(&repro.context, arena);
    const struct worker_state *worker = begin(trial, &context);
    if (!worker)
        return (struct finding){0};
    struct side_result alone = compile_reference(worker).side;
    struct row row = {0};
    if (compile_earlier(trial) && (worker = begin(trial, &context)))
        check_determinism(worker, trial->rules->asked.seed, &(struct ordered_results){.items = {alone, alone}}, &row);
    return (struct finding){row.facts.reasons ? FINDING_NONDETERMINISM : FINDING_NONE, .text = row.failure};
}

static bool is_testable(const struct compile_result *result)
{
    enum outcome outcome = result->side.summary.outcome;
    return outcome != OUTCOME_MISS && (outcome != OUTCOME_REJECTED || result->side.result == RESULT_SUCCESS);
}

// Whether the base's result leaves the goal within reach.
static bool is_promising(const struct finding *goal, enum result base)
{
    bool must_compile = goal->kind == FINDING_DIFF || (goal->side == DIFF && goal->other_side_compiles);
    bool must_fail = finding_is_failure(goal) && goal->side == BASE;
    return must_compile ? base <= RESULT_SKIPPED : !must_fail || base == RESULT_ERROR;
}

// With one JIT, both results are the base's.
static struct finding try_sides(const struct trial *trial, const struct worker_state *worker, enum answer_order order)
{
    struct compile_result results[SIDES];
    results[BASE] = compile_logged(trial, worker, BASE, order);
    bool may_try_unmarked = order != ANSWERS_UNMARKED && results[BASE].has_marks_without_marker;
    if (!is_promising(&trial->rules->goal, results[BASE].side.result))
        return may_try_unmarked ? try_sides(trial, worker, ANSWERS_UNMARKED) : (struct finding){0};
    results[DIFF] = usual_order(trial) == ANSWERS_IN_ORDER ? results[BASE] : compile_logged(trial, worker, DIFF, order);
    if (trial->rules->asked.test)
        return is_testable(&results[BASE]) && is_testable(&results[DIFF]) ? test_of(trial, worker->arena)
                                                                          : (struct finding){0};
    for (enum side_index side = BASE; side < SIDES; side++)
        if (results[side].side.result == RESULT_ERROR)
            return failure_of(worker, &results[side], &results[side == BASE ? DIFF : BASE]);
    bool compared = MAX(results[BASE].side.result, results[DIFF].side.result) <= RESULT_SKIPPED;
    struct finding finding = compared ? diff_of(trial, worker->arena, results) : (struct finding){0};
    return !finding.kind && may_try_unmarked ? try_sides(trial, worker, ANSWERS_UNMARKED) : finding;
}

struct finding trial_run(struct trial *trial)
{
    bool determinism = trial->rules->asked.determinism;
    const struct worker_state *worker =
        determinism || compile_earlier(trial) ? begin(trial, &trial->repro->context) : NULL;
    if (!worker)
        return (struct finding){0};
    if (!determinism)
        return try_sides(trial, worker, usual_order(trial));
    if (compile_logged(trial, worker, BASE, ANSWERS_IN_ORDER).side.result != RESULT_SUCCESS)
        return (struct finding){0};
    LOCAL_ARENA(arena);
    return nondeterminism_of(trial, &arena);
}
