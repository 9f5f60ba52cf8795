// The child is the one worker of a pool of its own, and may do as it likes with its copy of the station.
#include "replay/triage/rerun.h"

#include "jitiface/jit/libraries.h"
#include "replay/triage/crash_report.h"
#include "replay/triage/failure.h"

enum {
    HANG_SECONDS = 5, // A compile that has used up the time limit once need not do so again.
};

struct trying {
    struct station *station;
    struct attempt attempt;
    past_tasks earlier;
    struct second_try result;
};

static bool names_context(const struct selection *selection, struct past_task task)
{
    return task.group < selection->packs.count && task.item < selection->packs.items[task.group].positions.count;
}

past_tasks earlier_tasks(struct station *station, const struct attempt *attempt)
{
    const struct selection *selection = station->selection;
    const struct history *history = attempt->crash ? attempt->crash->history : worker_history(station->worker);
    past_tasks tasks = {0};
    // Some jobs' tasks are not contexts, and some contexts are edited ones.
    if (attempt->context != station->context || station->task.group >= selection->packs.count ||
        station->selected != &selection->packs.items[station->task.group])
        return tasks;
    for (uint64_t i = history->count - MIN(history->count, MAX_HISTORY); i + 1 < history->count; i++) {
        struct past_task task = history->tasks[i % MAX_HISTORY];
        if (names_context(selection, task) &&
            selection->packs.items[task.group].collection == station->selected->collection)
            arena_push(&station->arena, &tasks, task);
    }
    return tasks;
}

// Ends with the attempt set up for the context that was in hand.
static void compile_earlier(struct trying *trying, struct past_task own)
{
    struct station *station = trying->station;
    struct attempt *attempt = &trying->attempt;
    struct arena arena = {0}; // The station's is emptied for each.
    size_t count = trying->earlier.count;
    const struct past_task *tasks = arena_copy(&arena, trying->earlier.items, count * sizeof *tasks);
    for (size_t i = 0; i <= count && !station->failed; i++) {
        struct past_task task = i < count ? tasks[i] : own;
        station_begin(station, station->worker, station->task, &station->selection->packs.items[task.group], task.item);
        *attempt = station_attempt(station, attempt->side, attempt->options.order);
        attempt->may_share = true;
        if (i < count)
            station_compile(station, attempt);
    }
    arena_free(&arena);
}

static void compile_watched(struct trying *trying, struct past_task own)
{
    struct station *station = trying->station;
    struct attempt *attempt = &trying->attempt;
    struct jit used = *attempt->jit;
    station->counters[attempt->side] = NULL;
    attempt->may_share = true;
    station->failed = !jit_open_again(attempt->jit, &used, &station->error);
    if (trying->earlier.count)
        compile_earlier(trying, own);
    trail_follow(trying->result.trail, &attempt->options, &attempt->compilation);
    station_compile(station, attempt);
}

static void work(void *state, struct worker *worker, struct task task, struct buffer *reply)
{
    struct trying *trying = state;
    struct station *station = trying->station;
    struct attempt *attempt = &trying->attempt;
    const struct trail *trail = trying->result.trail;
    struct past_task own = {station->task.group, station->task.item};
    station->worker = worker;
    station->task = task;
    attempt->crash = task.crashes;
    if (!task.crash_count)
        compile_watched(trying, own);
    bool failed =
        trail->compilation && !station->failed && (task.crash_count || attempt->result.result == RESULT_ERROR);
    struct buffer text = {0};
    crash_report(task.crash_count ? task.crashes->state : &trail->assertion,
                 station->sides->items[attempt->side].jit.path, &text);
    buffer_sized_string(reply, failed ? failure_signature(station, attempt) : "");
    buffer_sized_string(reply, buffer_string(&text));
    buffer_free(&text);
}

static bool receive(void *state, struct task task, struct reader *reply, struct error *error)
{
    (void)task;
    struct trying *trying = state;
    const char *signature = reader_sized_string(reply), *text = reader_sized_string(reply);
    if (!signature || !text)
        return fail(error, "a worker sent a result that makes no sense");
    trying->result.signature = arena_string(&trying->station->arena, signature);
    trying->result.state = arena_string(&trying->station->arena, text);
    return true;
}

struct second_try try_again(struct station *station, const struct attempt *attempt, past_tasks earlier)
{
    struct trying trying = {station, *attempt, earlier, {trail_create(), "", ""}};
    bool hung = attempt->crash && attempt->crash->timed_out;
    double timeout = hung ? MIN(options.timeout, HANG_SECONDS) : options.timeout;
    struct pool_job job = {&trying, &(uint32_t){1}, 1, 1, timeout, work, .receive = receive};
    station->failed |= !(trying.result.trail ? pool_run(&job, &station->error)
                                             : fail_errno(&station->error, "cannot watch a compile"));
    return trying.result;
}
