// A miss never counts as a finding. Nor does a diff in which a side fails, or a failure with another signature.
#include "replay/minimize/trial.h"

#include "diff/verdict.h"
#include "replay/determinism/check.h"
#include "replay/minimize/invention.h"
#include "replay/minimize/test_command.h"
#include "replay/triage/failure.h"

#include <unistd.h>

uint32_t trial_lost_earlier(struct task task)
{
    for (unsigned i = 0; i < task.crash_count; i++)
        if (task.crashes[i].stage >= STAGE_EARLIER)
            return (uint32_t)(task.crashes[i].stage - STAGE_EARLIER) + 1;
    return 0;
}

// As a replay of the saved repro would compile its context of that number.
static struct attempt attempt_of(const struct station *station, const struct repro *repro, enum side_index side,
                                 size_t number)
{
    struct attempt attempt =
        station_attempt(station, side, station->sides->count > 1 ? ANSWERS_FIRST : ANSWERS_IN_ORDER);
    attempt.options.settings = &repro->options[side];
    attempt.options.context_number = (uint32_t)number;
    return attempt;
}

// These are saved as they are, so they get only their own answers.
static void compile_earlier(struct station *station, struct worker *worker, struct task task, const struct repro *repro)
{
    bool no_borrow = options.no_borrow;
    options.no_borrow = true;
    for (size_t i = 0; i < repro->earlier.count; i++) {
        if (!station_begin(station, worker, task, repro->earlier.items[i].selected, repro->earlier.items[i].item))
            break;
        for (enum side_index side = BASE; side < station->sides->count; side++) {
            struct attempt attempt = attempt_of(station, repro, side, i + 1);
            attempt.stage = STAGE_EARLIER + (int)i;
            station_compile(station, &attempt);
        }
    }
    options.no_borrow = no_borrow;
}

// Cutting a recorded setting gives the context a process of its own, but its handles are still those of the old one.
static const struct entry *borrow_or_invent(void *lender, const struct context *context, struct key key)
{
    struct borrow_cache *self = lender;
    struct context borrower = *context;
    borrower.process = self->process;
    const struct entry *entry = borrow_cache_borrow(lender, &borrower, key);
    return entry ? entry : invent_answer(context, key, self->arena);
}

static void compile_side(enum answer_order order, struct station *station, const struct repro *repro,
                         enum side_index side, struct journal_writer *journal, struct attempt *attempt)
{
    *attempt = attempt_of(station, repro, side, repro->earlier.count + 1);
    attempt->context = &repro->context;
    attempt->options.order = order;
    attempt->options.observe = journal_observe;
    attempt->options.observer = journal;
    // A context that has not been edited must fail as it does in any other run.
    if (!options.no_borrow && repro->is_edited)
        attempt->options.borrow = borrow_or_invent;
    if (!task_crash(station->task, attempt->stage))
        journal_begin(journal, side, context_method(&repro->context));
    station_compile(station, attempt);
}

static enum finding_kind kind_of_failure(const struct crash *crash)
{
    if (crash && crash->timed_out)
        return FINDING_HANG;
    return crash && crash->out_of_memory ? FINDING_OUT_OF_MEMORY : FINDING_FAILURE;
}

static struct finding failure_of(struct station *station, const struct attempt *attempt, const struct attempt *other)
{
    return (struct finding){
        kind_of_failure(attempt->crash),
        attempt->side,
        .other_side_compiles = other && other->result.result == RESULT_SUCCESS,
        .text = failure_signature(station, attempt),
    };
}

static struct usage usage_of(const struct journal_writer *journal, struct arena *arena)
{
    return usage_read(journal->journal->words, journal->journal->size, arena);
}

static struct finding diff_of(struct station *station, struct repro repro, const struct journal_writer *journal,
                              const struct attempt attempts[SIDES])
{
    const struct summary *base = &attempts[BASE].result.summary, *diff = &attempts[DIFF].result.summary;
    struct finding finding = {FINDING_DIFF, .text = "the two sides differ"};
    struct arena *arena = &station->arena;
    if (base->outcome != diff->outcome) {
        const enum outcome outcomes[] = {base->outcome, diff->outcome};
        arena_push(arena, &finding.edits,
                   (struct edit){hash_bytes(outcomes, sizeof outcomes), "  the compiles end in different ways\n"});
        return finding;
    }
    if (hash_equal(base->digest, diff->digest))
        return (struct finding){0};
    // An edit's signature holds the names of helpers, and some of those were borrowed.
    struct usage usage = usage_of(journal, arena);
    repro_adopt(&repro, &usage, arena);
    context_names_load(&station->names, &repro.context);
    station->failed |= !edits_between(&attempts[BASE].compilation.output, &attempts[DIFF].compilation.output,
                                      context_names_address, &station->names, arena, &finding.edits, &station->error);
    station->names.context = NULL;
    return finding;
}

static struct finding test_of(const struct trial_rules *rules, struct station *station, const struct repro *repro,
                              const struct journal_writer *journal)
{
    struct usage usage = usage_of(journal, &station->arena);
    // The test may need answers that our own compiles did not, so it gets them all until the search is over.
    struct repro candidate = *repro;
    repro_adopt(&candidate, &usage, &station->arena);
    const char *path = arena_printf(&station->arena, "%s/%d.db", rules->folder, (int)getpid());
    (void)unlink(path); // Left by a killed worker that had our number.
    station->failed |= !repro_save(&candidate, station->selection, path, &station->error);
    worker_enter(station->worker, STAGE_TEST);
    bool accepted = !station->failed && test_command_accepts(rules->asked.test, path);
    worker_enter(station->worker, STAGE_OURS);
    worker_take_printed(station->worker, NULL);
    (void)unlink(path);
    return (struct finding){accepted ? FINDING_ACCEPTED : FINDING_NONE, .text = "the test accepts it"};
}

// Makes the repro the station's context.
static bool take_in_hand(struct station *station, struct worker *worker, struct task task, const struct repro *repro)
{
    if (station->failed || !station_begin(station, worker, task, repro->origin.selected, repro->origin.item))
        return false;
    station->context = &repro->context;
    station->index = (uint32_t)repro->earlier.count + 1;
    return true;
}

// The other order is the one in which it comes first. How handles are renumbered depends on which there are, so an
// edited context is judged as it would be saved.
static struct finding nondeterminism_of(uint64_t seed, struct station *station, struct repro repro,
                                        const struct journal_writer *journal, struct arena *arena)
{
    struct worker *worker = station->worker;
    struct task task = station->task;
    struct usage usage = usage_of(journal, arena);
    repro = repro.is_edited ? repro_pruned(repro, &usage, arena) : repro;
    repro_detach(&repro, arena);
    struct attempt alone;
    struct ordered_results ordered;
    if (!take_in_hand(station, worker, task, &repro))
        return (struct finding){0};
    compile_reference(station, &alone);
    for (size_t i = 0; i < COUNT_OF(ordered.items); i++)
        ordered.items[i] = alone.result;
    compile_earlier(station, worker, task, &repro);
    struct row row = {0};
    if (take_in_hand(station, worker, task, &repro))
        judge_determinism(station, seed, &ordered, &row);
    if (!row.facts.reasons)
        return (struct finding){0};
    return (struct finding){FINDING_NONDETERMINISM, .text = row.failure};
}

static struct finding try_variations(const struct trial_rules *rules, struct station *station,
                                     const struct repro *repro, struct journal_writer *journal)
{
    struct attempt attempt;
    compile_side(ANSWERS_IN_ORDER, station, repro, BASE, journal, &attempt);
    struct arena arena = {0};
    station->sides->items[BASE].settings = &repro->options[BASE];
    struct finding finding = attempt.result.result == RESULT_SUCCESS
                                 ? nondeterminism_of(rules->asked.seed, station, *repro, journal, &arena)
                                 : (struct finding){0};
    station->sides->items[BASE].settings = &options.settings[BASE];
    arena_free(&arena);
    return finding;
}

static bool is_testable(const struct attempt *attempt)
{
    enum outcome outcome = attempt->result.summary.outcome;
    return outcome != OUTCOME_MISS && (outcome != OUTCOME_REJECTED || attempt->result.result == RESULT_SUCCESS);
}

// Whether the base's result leaves the goal within reach.
static bool is_promising(const struct finding *goal, const struct attempt *base)
{
    bool must_compile = goal->kind == FINDING_DIFF || (goal->side == DIFF && goal->other_side_compiles);
    bool must_fail = finding_is_failure(goal) && goal->side == BASE;
    return must_compile ? base->result.result <= RESULT_SKIPPED : !must_fail || base->result.result == RESULT_ERROR;
}

static void count_rejection(const struct trial_rules *rules, struct attempt *attempt)
{
    if (rules->counts_recorded_rejections && attempt->result.summary.outcome == OUTCOME_REJECTED)
        attempt->result.result = RESULT_ERROR;
}

static struct finding try_sides(const struct trial_rules *rules, struct station *station, const struct repro *repro,
                                struct journal_writer *journal, enum answer_order order)
{
    struct attempt attempts[SIDES];
    bool has_diff = station->sides->count > 1;
    compile_side(order, station, repro, BASE, journal, &attempts[BASE]);
    count_rejection(rules, &attempts[BASE]);
    if (!is_promising(&rules->goal, &attempts[BASE]))
        return (struct finding){0};
    attempts[DIFF] = attempts[BASE];
    if (has_diff)
        compile_side(order, station, repro, DIFF, journal, &attempts[DIFF]);
    count_rejection(rules, &attempts[DIFF]);
    if (journal->journal->is_full)
        station->failed = !fail(&station->error, "a compile used more than %d MB of answers", JOURNAL_BYTES >> 20);

    if (rules->asked.test)
        return is_testable(&attempts[BASE]) && is_testable(&attempts[DIFF]) ? test_of(rules, station, repro, journal)
                                                                            : (struct finding){0};
    for (enum side_index side = BASE; side < SIDES; side++)
        if (attempts[side].result.result == RESULT_ERROR)
            return failure_of(station, &attempts[side], has_diff ? &attempts[DIFF - side] : NULL);
    bool compared = has_diff && MAX(attempts[BASE].result.result, attempts[DIFF].result.result) <= RESULT_SKIPPED;
    struct finding finding = compared ? diff_of(station, *repro, journal, attempts) : (struct finding){0};
    if (finding.kind || order != ANSWERS_FIRST || !attempts[DIFF].has_marks_without_marker)
        return finding;
    journal_clear(journal);
    return try_sides(rules, station, repro, journal, ANSWERS_UNMARKED);
}

struct finding trial_run(const struct trial_rules *rules, struct station *station, struct worker *worker,
                         struct task task, const struct repro *repro, struct journal_writer *journal)
{
    if (trial_lost_earlier(task) || task_crash(task, STAGE_TEST))
        return (struct finding){0};
    if (!rules->asked.determinism)
        compile_earlier(station, worker, task, repro);
    if (!take_in_hand(station, worker, task, repro))
        return (struct finding){0};
    if (!task_crash(task, BASE) && !task_crash(task, DIFF))
        journal_clear(journal);
    if (rules->asked.determinism)
        return try_variations(rules, station, repro, journal);
    return try_sides(rules, station, repro, journal, station->sides->count > 1 ? ANSWERS_FIRST : ANSWERS_IN_ORDER);
}
