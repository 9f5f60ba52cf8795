// Runs each batch of trials in one pool of workers, forked with the best repro so far in their memory. Each trial has a
// rank, and the workers share the lowest rank that has met the goal, so that they can pass over the rest.
#include "replay/minimize/trials.h"

#include "replay/engine/pass.h"
#include "support/clock.h"

enum {
    BEST_RANK = 1, // The key of that shared minimum.
};

struct batch {
    struct trials *trials;
    candidate_maker *make; // NULL where the candidates are the selected contexts.
    const void *state;
    unsigned repeats;
    bool is_isolated, tries_all;
    struct arena arena; // In a worker.

    // In the parent.
    struct trial_result *result;
    uint64_t best_rank;
    bool *has_replied;
    size_t settled; // Every task before this one has replied.
};

// Where the goal was met, it is followed by the finding and the call log.
struct reply {
    uint64_t rank, microseconds;
    struct context_id origin;
    uint32_t lost_earlier;
    bool was_tried, meets_goal;
};

static bool interrupted, stop; // Also set in a signal handler.

void trials_interrupt(void)
{
    __atomic_store_n(&interrupted, true, __ATOMIC_RELAXED);
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
}

bool trials_are_interrupted(void)
{
    return __atomic_load_n(&interrupted, __ATOMIC_RELAXED);
}

struct trials trials_create(struct engine *engine, struct minimize_config asked)
{
    const struct engine_config *config = engine_config(engine);
    struct trials trials = {engine, .rules.asked = asked, .limits = config->limits,
                            .workers = (unsigned)config->workers, .repeats = 1};
    while (trials.logs.count < trials.workers)
        vector_push(&trials.logs, call_log_create(false));
    return trials;
}

void trials_free(struct trials *trials)
{
    vector_each (log, &trials->logs)
        call_log_free(log);
    vector_free(&trials->logs);
}

static void try_repro(struct batch *batch, const struct repro *repro, uint64_t rank, struct task task,
                      struct buffer *out)
{
    struct trials *trials = batch->trials;
    struct trial trial = {&trials->rules, trials->engine, repro, .log = &trials->logs.items[worker_number()]};
    if (!task.has_crashed)
        call_log_clear(trial.log);
    uint64_t start = clock_microseconds();
    struct finding finding = trial_run(&trial);
    struct reply reply = {.rank = rank,
                          .microseconds = clock_microseconds() - start,
                          .origin = repro->origin,
                          .lost_earlier = trial.lost_earlier,
                          .was_tried = true,
                          .meets_goal =
                              !engine_has_failed(trials->engine) && finding_meets(&finding, &trials->rules.goal)};
    buffer_append(out, &reply, sizeof reply);
    if (!reply.meets_goal)
        return;
    if (!batch->tries_all)
        shared_minimum_lower(BEST_RANK, rank);
    finding_write(&finding, out);
    buffer_append(out, trial.log->shared->words, trial.log->shared->size * sizeof(uint64_t));
}

// An empty reply says that a better one has met the goal already.
static void try_context(void *state, const struct worker_state *worker, struct task task, struct buffer *out)
{
    uint32_t order = task.group * MAX_PACK_CONTEXTS + task.item;
    uint64_t rank = MIN(context_size(worker->input.context), UINT32_MAX - 1) << 32 | order;
    struct repro repro = repro_of(worker->input.id, worker->input.context, engine_config(worker->engine));
    if (rank <= shared_minimum(BEST_RANK))
        try_repro(state, &repro, rank, task, out);
}

static bool try_candidate(void *state, struct task task, struct buffer *out, struct error *error)
{
    struct batch *batch = state;
    if (task.item > shared_minimum(BEST_RANK))
        return true;
    if (batch->is_isolated)
        worker_restart();
    arena_reset(&batch->arena);
    struct repro repro = batch->make(batch->state, task.item / batch->repeats, &batch->arena);
    try_repro(batch, &repro, task.item, task, out);
    // Without one of its options a JIT may not start, and that only means that the option is needed.
    const struct settings *all = engine_config(batch->trials->engine)->settings;
    return engine_take_failure(batch->trials->engine, error) || repro.options[BASE].count < all[BASE].count ||
           repro.options[DIFF].count < all[DIFF].count;
}

static void keep_result(struct trial_result *result, const struct reply *reply, struct reader *rest)
{
    arena_reset(&result->arena);
    result->found = true;
    result->origin = reply->origin;
    result->microseconds = reply->microseconds;
    result->finding = finding_read(rest, &result->arena);
    size_t size = reader_left(rest);
    result->usage =
        usage_read(arena_copy(&result->arena, reader_take(rest, size), size), size / sizeof(uint64_t), &result->arena);
}

static bool receive(void *state, struct task task, struct reader *rest, UNUSED struct error *error)
{
    struct batch *batch = state;
    struct reply reply = {0};
    if (reader_left(rest))
        reader_copy(rest, &reply, sizeof reply);
    batch->trials->count += reply.was_tried;
    batch->result->hits += reply.meets_goal;
    batch->result->lost_earlier = MAX(batch->result->lost_earlier, reply.lost_earlier);
    if (reply.meets_goal && reply.rank < batch->best_rank) {
        batch->best_rank = reply.rank;
        batch->result->index = task.item / batch->repeats;
        keep_result(batch->result, &reply, rest);
    }
    if (!batch->make)
        return true;
    batch->has_replied[task.item] = true;
    while (batch->has_replied[batch->settled])
        batch->settled++;
    if (!batch->tries_all && batch->settled > batch->best_rank)
        stop = true;
    return true;
}

// Returns false where there is nothing to run.
static bool begin_batch(struct batch *batch)
{
    *batch->result = (struct trial_result){.arena = batch->result->arena};
    batch->best_rank = UINT64_MAX;
    __atomic_store_n(&stop, false, __ATOMIC_SEQ_CST);
    return !trials_are_interrupted();
}

static bool run_candidates(struct batch batch, size_t count, struct error *error)
{
    uint32_t tasks = (uint32_t)(count * batch.repeats);
    batch.has_replied = allocate_zeroed(tasks + 1, sizeof *batch.has_replied);
    struct pool_job job = {.state = &batch,
                           .work = try_candidate,
                           .receive = receive,
                           .group_sizes = &tasks,
                           .group_count = 1,
                           .workers = batch.trials->workers,
                           .limits = batch.trials->limits,
                           .stop = &stop};
    bool done = !begin_batch(&batch) || pool_run(&job, error);
    free(batch.has_replied);
    return done;
}

bool trials_first(struct trials *trials, candidate_maker *make, const void *state, size_t count,
                  struct trial_result *result, struct error *error)
{
    struct batch batch = {trials,          make, state, .repeats = trials->repeats, .is_isolated = trials->isolated,
                          .result = result};
    return run_candidates(batch, count, error);
}

static struct repro same_repro(const void *repro, UNUSED size_t index, UNUSED struct arena *arena)
{
    return *(const struct repro *)repro;
}

bool trials_repeat(struct trials *trials, const struct repro *repro, unsigned times, struct trial_result *result,
                   struct error *error)
{
    struct batch batch = {trials,          same_repro, repro, .repeats = times, .is_isolated = true, .tries_all = true,
                          .result = result};
    return run_candidates(batch, 1, error);
}

bool trials_find_smallest(struct trials *trials, struct trial_result *result, struct error *error)
{
    struct batch batch = {trials, .repeats = 1, .result = result};
    struct pass pass = {&batch,       try_context, receive, .workers = trials->workers, .limits = &trials->limits,
                        .stop = &stop};
    return !begin_batch(&batch) || pass_run(trials->engine, &pass, error);
}
