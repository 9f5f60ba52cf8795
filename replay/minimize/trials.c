// A round is one pool of workers, forked with the best repro so far in their memory. Each task has a rank, and the
// workers share the lowest rank that has met the goal, so that they can pass over the rest.
#include "replay/minimize/trials.h"

#include "support/clock.h"
#include "support/progress.h"

#include <signal.h>
#include <sys/mman.h>

// In shared memory.
struct trial_board {
    uint64_t best_rank;
    const struct worker *journal_owners[]; // A worker that takes a dead one's place has its address.
};

struct round {
    struct trials *trials;
    struct pool_job job;
    candidate_maker *make; // NULL in a survey.
    const void *state;
    unsigned repeats;
    bool is_isolated, tries_all;

    // In a worker.
    struct journal_writer journal;
    struct arena arena;

    // In the parent.
    struct trial_result *result;
    uint64_t best_rank;
    bool *has_replied;
    size_t settled; // Every task before this one has replied.
    struct progress progress;
};

// It is followed by any error; and, where the goal was met, by the finding and the journal.
struct reply {
    uint64_t rank, microseconds;
    uint32_t lost_earlier;
    bool was_tried, meets_goal;
};

static volatile sig_atomic_t interrupted;
static struct pool_job *volatile running_job;

void trials_interrupt(void)
{
    interrupted = 1;
    if (running_job)
        running_job->stop = true;
}

bool trials_are_interrupted(void)
{
    return interrupted;
}

static size_t board_size(void)
{
    return sizeof(struct trial_board) + options.workers * sizeof(const struct worker *);
}

static void *map_sparse(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool trials_open(struct trials *trials, struct error *error)
{
    trials->board = map_sparse(board_size());
    trials->journals = map_sparse(options.workers * sizeof *trials->journals);
    return (trials->board && trials->journals) || fail_errno(error, "cannot reserve memory for the workers");
}

void trials_close(struct trials *trials)
{
    if (trials->board)
        (void)munmap(trials->board, board_size());
    if (trials->journals)
        (void)munmap(trials->journals, options.workers * sizeof *trials->journals);
}

static struct journal *journal_of(const struct trials *trials, const struct worker *worker)
{
    for (size_t i = 0;; i++) {
        const struct worker *owner = __sync_val_compare_and_swap(&trials->board->journal_owners[i], NULL, worker);
        if (!owner || owner == worker)
            return &trials->journals[i];
    }
}

static void lower_best_rank(struct trial_board *board, uint64_t rank)
{
    for (uint64_t best = UINT64_MAX; rank < best;)
        best = __sync_val_compare_and_swap(&board->best_rank, best, rank);
}

static struct place place_of(const struct round *round, struct task task)
{
    return (struct place){&round->trials->station.selection->packs.items[task.group], task.item};
}

// False where a better one has met the goal already.
static bool take_candidate(struct round *round, struct task task, struct repro *repro, uint64_t *rank)
{
    struct station *station = &round->trials->station;
    *rank = task.item;
    if (!round->make) {
        struct place place = place_of(round, task);
        const struct context *context = selection_read(station->selection, place.selected, place.item, &station->error);
        station->failed = !context;
        if (!context)
            return false;
        *repro = repro_of(place, context);
        uint64_t order = (uint64_t)task.group * MAX_PACK_CONTEXTS + task.item;
        *rank = MIN(context_size(context), UINT32_MAX - 1) << 32 | (uint32_t)order;
    }
    if (*rank > __atomic_load_n(&round->trials->board->best_rank, __ATOMIC_RELAXED))
        return false;
    arena_reset(&round->arena);
    if (round->make)
        *repro = round->make(round->state, task.item / round->repeats, &round->arena);
    return true;
}

static void work(void *state, struct worker *worker, struct task task, struct buffer *out)
{
    struct round *round = state;
    struct trials *trials = round->trials;
    struct station *station = &trials->station;
    struct reply reply = {.lost_earlier = trial_lost_earlier(task)};
    struct repro repro;
    struct finding finding = {0};
    station->failed = false;
    reply.was_tried = take_candidate(round, task, &repro, &reply.rank);
    if (reply.was_tried && round->is_isolated)
        worker_start_afresh(worker);
    if (reply.was_tried) {
        round->journal.journal = journal_of(trials, worker);
        uint64_t start = clock_microseconds();
        finding = trial_run(&trials->rules, station, worker, task, &repro, &round->journal);
        reply.microseconds = clock_microseconds() - start;
    }
    reply.meets_goal = !station->failed && finding_meets(&finding, &trials->rules.goal);
    if (reply.meets_goal && !round->tries_all)
        lower_best_rank(trials->board, reply.rank);
    // Without one of its options a JIT may not start, and that only means that the option is needed.
    bool is_fault =
        station->failed && (!reply.was_tried || (repro.options[BASE].count == options.settings[BASE].count &&
                                                 repro.options[DIFF].count == options.settings[DIFF].count));
    buffer_append(out, &reply, sizeof reply);
    buffer_sized_string(out, is_fault ? station->error.message : NULL);
    if (reply.meets_goal) {
        finding_write(&finding, out);
        buffer_append(out, round->journal.journal->words, round->journal.journal->size * sizeof(uint64_t));
    }
}

static void keep_result(struct round *round, struct task task, const struct reply *reply, struct reader *rest)
{
    struct trial_result *result = round->result;
    arena_reset(&result->arena);
    round->best_rank = reply->rank;
    result->found = true;
    result->index = task.item / round->repeats;
    result->place = round->make ? (struct place){0} : place_of(round, task);
    result->microseconds = reply->microseconds;
    result->finding = finding_read(rest, &result->arena);
    size_t size = reader_left(rest);
    result->usage =
        usage_read(arena_copy(&result->arena, reader_take(rest, size), size), size / sizeof(uint64_t), &result->arena);
}

static bool receive(void *state, struct task task, struct reader *rest, struct error *error)
{
    struct round *round = state;
    struct reply reply;
    reader_copy(rest, &reply, sizeof reply);
    const char *problem = reader_sized_string(rest);
    if (problem)
        return fail(error, "%s", problem);
    round->trials->count += reply.was_tried;
    round->result->hits += reply.meets_goal;
    round->result->lost_earlier = MAX(round->result->lost_earlier, reply.lost_earlier);
    if (reply.meets_goal && reply.rank < round->best_rank)
        keep_result(round, task, &reply, rest);
    if (!round->make) {
        progress_step(&round->progress);
        return true;
    }
    round->has_replied[task.item] = true;
    while (round->has_replied[round->settled])
        round->settled++;
    round->job.stop |= !round->tries_all && round->settled > round->best_rank;
    return true;
}

static bool run_round(struct round *round, const uint32_t *group_sizes, size_t group_count, struct error *error)
{
    struct trials *trials = round->trials;
    *round->result = (struct trial_result){.arena = round->result->arena};
    memset(trials->board, 0, board_size());
    trials->board->best_rank = round->best_rank = UINT64_MAX;
    round->job = (struct pool_job){round,
                                   group_sizes,
                                   (uint32_t)group_count,
                                   trials->workers,
                                   trials->time_limit,
                                   work,
                                   .receive = receive,
                                   .memory_limit = trials->memory_limit};
    running_job = &round->job;
    bool done = interrupted || pool_run(&round->job, error);
    running_job = NULL;
    return done;
}

static bool run_candidates(struct round round, size_t count, struct error *error)
{
    uint32_t tasks = (uint32_t)(count * round.repeats);
    round.has_replied = allocate_zeroed(tasks + 1, sizeof *round.has_replied);
    bool done = run_round(&round, &tasks, 1, error);
    free(round.has_replied);
    return done;
}

bool trials_first(struct trials *trials, candidate_maker *make, const void *state, size_t count,
                  struct trial_result *result, struct error *error)
{
    struct round round = {trials, .make = make, state, trials->repeats, trials->isolated, .result = result};
    return run_candidates(round, count, error);
}

static struct repro same_repro(const void *repro, size_t index, struct arena *arena)
{
    (void)index;
    (void)arena;
    return *(const struct repro *)repro;
}

bool trials_repeat(struct trials *trials, const struct repro *repro, unsigned times, struct trial_result *result,
                   struct error *error)
{
    struct round round = {trials, .make = same_repro, repro, times, true, true, .result = result};
    return run_candidates(round, 1, error);
}

bool trials_survey(struct trials *trials, struct trial_result *result, struct error *error)
{
    struct selection *selection = trials->station.selection;
    uint32_t *sizes = arena_new(&selection->arena, uint32_t, selection->packs.count);
    vector_each (selected, &selection->packs)
        sizes[selected - selection->packs.items] = (uint32_t)selected->positions.count;
    struct round round = {trials, .repeats = 1, .result = result, .progress = progress_start(selection->context_count)};
    bool done = run_round(&round, sizes, selection->packs.count, error);
    progress_hide(&round.progress);
    return done;
}
