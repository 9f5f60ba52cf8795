// The outer pool's workers never start the JIT. For each order they fork a pool of one worker, which does.
#include "replay/determinism/orders.h"

#include "replay/determinism/variation.h"
#include "support/progress.h"
#include "support/random.h"

struct place {
    uint64_t rank;
    uint32_t item;
};

struct ordering {
    struct run *run;
    uint64_t seed;
    struct ordered_results **results;
    struct progress progress;

    // In an outer worker.
    const struct selected_pack *selected;
    struct place places[MAX_PACK_CONTEXTS];
    struct side_result gathered[MAX_PACK_CONTEXTS]; // By item.
};

static void compile_one(void *state, struct worker *worker, struct task task, struct buffer *reply)
{
    struct ordering *ordering = state;
    struct station *station = &ordering->run->station;
    struct attempt attempt = {0};
    if (station_begin(station, worker, task, ordering->selected, ordering->places[task.item].item))
        compile_reference(station, &attempt);
    buffer_sized_string(reply, station->failed ? station->error.message : NULL);
    buffer_append(reply, &attempt.result, sizeof attempt.result);
}

static bool receive_one(void *state, struct task task, struct reader *reply, struct error *error)
{
    struct ordering *ordering = state;
    const char *problem = reader_sized_string(reply);
    reader_copy(reply, &ordering->gathered[ordering->places[task.item].item], sizeof(struct side_result));
    return !problem || fail(error, "%s", problem);
}

static int by_rank(const void *a, const void *b)
{
    uint64_t x = ((const struct place *)a)->rank, y = ((const struct place *)b)->rank;
    return (x > y) - (x < y);
}

// A context's rank follows from its number, so a smaller selection keeps the order.
static void compile_batch(void *state, struct worker *worker, struct task task, struct buffer *reply)
{
    (void)worker;
    struct ordering *ordering = state;
    ordering->selected = &ordering->run->selection.packs.items[task.group];
    uint32_t count = (uint32_t)ordering->selected->positions.count;
    for (uint32_t item = 0; item < count; item++) {
        uint64_t rank = random_next(&(uint64_t){ordering->seed << 32 ^ selected_index(ordering->selected, item)});
        ordering->places[item] = (struct place){task.item ? ~rank : rank, item};
    }
    qsort(ordering->places, count, sizeof *ordering->places, by_rank);
    struct error error;
    bool done = pool_run(
        &(struct pool_job){ordering, &count, 1, 1, options.timeout, compile_one, .receive = receive_one}, &error);
    buffer_sized_string(reply, done ? NULL : error.message);
    buffer_append(reply, ordering->gathered, count * sizeof *ordering->gathered);
}

static bool receive_batch(void *state, struct task task, struct reader *reply, struct error *error)
{
    struct ordering *ordering = state;
    const char *problem = reader_sized_string(reply);
    for (size_t item = 0; item < ordering->run->selection.packs.items[task.group].positions.count; item++) {
        reader_copy(reply, &ordering->results[task.group][item].items[task.item], sizeof(struct side_result));
        if (task.item)
            progress_step(&ordering->progress);
    }
    return !problem || fail(error, "%s", problem);
}

struct ordered_results **compile_in_orders(struct run *run, uint64_t seed, struct error *error)
{
    struct selection *selection = &run->selection;
    uint32_t count = (uint32_t)selection->packs.count, *sizes = arena_new(&selection->arena, uint32_t, count);
    struct ordering *ordering = arena_new(&selection->arena, struct ordering, 1);
    ordering->run = run;
    ordering->seed = seed;
    ordering->results = arena_new(&selection->arena, struct ordered_results *, count);
    ordering->progress = progress_start(selection->context_count);
    for (uint32_t i = 0; i < count; i++) {
        sizes[i] = ORDER_COUNT;
        ordering->results[i] =
            arena_new(&selection->arena, struct ordered_results, selection->packs.items[i].positions.count);
    }
    struct pool_job job = {
        ordering, sizes, count, (unsigned)options.workers, 0, compile_batch, .receive = receive_batch};
    bool done = pool_run(&job, error);
    progress_hide(&ordering->progress);
    return done ? ordering->results : NULL;
}
