// The parent's course through a run.
#include "replay/run/run.h"

#include "diff/report/report.h"
#include "diff/results/log.h"
#include "diff/results/outputs.h"
#include "diff/results/summary.h"
#include "replay/run/printed.h"
#include "support/map.h"
#include "support/progress.h"

struct running {
    const struct run_kind *kind;
    struct run run;
    struct pool_job job;
    struct outputs outputs;
    struct printed printed;
    struct log log;
    struct progress progress;
    struct arena arena; // For one row.
    uint64_t failures;
};

static void work(void *state, struct worker *worker, struct task task, struct buffer *reply)
{
    struct running *running = state;
    struct station *station = &running->run.station;
    const struct selected_pack *selected = &running->run.selection.packs.items[task.group];
    struct row row;
    uint64_t repeats = options.repeat_count;
    do {
        row =
            (struct row){.facts = {.collection = selected->collection, .context = selected_index(selected, task.item)}};
        if (!station_begin(station, worker, task, selected, task.item))
            break;
        row.facts.tier = station->context->tier;
        running->kind->judge(running->kind->state, station, &row);
        if (results_keep(&running->run.results, &row))
            row.facts.size = (uint32_t)context_size(station->context);
    } while (--repeats && row_is_clean(&row) && !station->failed);
    buffer_sized_string(reply, station->failed ? station->error.message : NULL);
    row_write(&row, reply);
}

static bool receive(void *state, struct task task, struct reader *reply, struct error *error)
{
    struct running *running = state;
    struct run *run = &running->run;
    const char *problem = reader_sized_string(reply);
    struct row row;
    arena_reset(&running->arena);
    const struct selected_pack *selected = &run->selection.packs.items[task.group];
    if (problem || !row_read(&row, reply, &running->arena) || row.facts.collection != selected->collection ||
        row.facts.context != selected_index(selected, task.item))
        return fail(error, "%s", problem ? problem : "a worker sent a result that makes no sense");
    if (running->kind->receive)
        running->kind->receive(running->kind->state, run, task, &row);
    running->failures += row_result(&row) == RESULT_ERROR;
    running->job.stop = options.failure_limit && running->failures >= options.failure_limit;
    progress_step(&running->progress);
    if (options.verbosity && !row_is_clean(&row))
        progress_hide(&running->progress);
    return printed_pass_on(&running->printed, &row, &running->progress, error) && log_row(&running->log, &row, error) &&
           results_add(&run->results, &row, &run->selection.collections.items[row.facts.collection].store, error);
}

struct ranked_batch {
    uint64_t rank;
    uint32_t selected;
};

static int by_rank(const void *a, const void *b)
{
    const struct ranked_batch *first = a, *second = b;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return first->selected < second->selected ? -1 : 1;
}

// Other settings take a new worker, so the packs that have the same ones go together, where the first of them is.
static const uint32_t *order_by_settings(struct run *run)
{
    struct selection *selection = &run->selection;
    size_t count = selection->packs.count;
    struct ranked_batch *ranked = arena_new(&selection->arena, struct ranked_batch, count);
    struct map ranks = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t key = jit_settings_hash(side_sources(run->sides.items, selection->packs.items[i].pack->process)).low;
        if (!map_get(&ranks, key))
            map_put(&ranks, key, ranks.count + 1);
        ranked[i] = (struct ranked_batch){map_get(&ranks, key), i};
    }
    map_free(&ranks);
    qsort(ranked, count, sizeof *ranked, by_rank);
    uint32_t *order = arena_new(&selection->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = ranked[i].selected;
    return order;
}

static bool run_workers(struct running *running, struct error *error)
{
    struct selection *selection = &running->run.selection;
    uint32_t *sizes = arena_new(&selection->arena, uint32_t, selection->packs.count);
    for (size_t i = 0; i < selection->packs.count; i++)
        sizes[i] = (uint32_t)selection->packs.items[i].positions.count;
    running->job = (struct pool_job){.state = running,
                                     .group_sizes = sizes,
                                     .group_count = (uint32_t)selection->packs.count,
                                     .workers = (unsigned)options.workers,
                                     .timeout = options.timeout,
                                     .work = work,
                                     .receive = receive,
                                     .group_order = order_by_settings(&running->run)};
    running->progress = progress_start(selection->context_count);
    bool done = pool_run(&running->job, error);
    progress_hide(&running->progress);
    return done;
}

static bool conclude(struct running *running, struct error *error)
{
    const struct run_kind *kind = running->kind;
    struct results *results = &running->run.results;
    struct buffer summary = {0}, addition = {0};
    bool done = results_finish(results, error) &&
                (!kind->conclude || kind->conclude(kind->state, &running->run, &addition, error)) &&
                (!options.report || report_write(results, options.report, error)) &&
                summary_write(results, &summary, error);
    buffer_append(&summary, addition.bytes, addition.size);
    done = done && outputs_write(&running->outputs, results, error) &&
           log_conclusion(&running->log, results, &summary, error);
    buffer_free(&summary);
    buffer_free(&addition);
    return done;
}

static int run_opened(struct running *running, struct error *error)
{
    const struct run_kind *kind = running->kind;
    struct run *run = &running->run;
    run->station = (struct station){.sides = &run->sides, .selection = &run->selection};
    bool done =
        results_create(&run->results, kind->name, kind->has_diff_columns, &run->selection, &run->sides, error) &&
        outputs_open(&running->outputs, &run->results, error) && printed_open(&running->printed, &run->sides, error) &&
        log_open(&running->log, error) && (!options.report || report_check_folder(options.report, error)) &&
        (!kind->prepare || kind->prepare(kind->state, run, error)) && run_workers(running, error) &&
        conclude(running, error);
    return done ? results_exit_code(&run->results) : EXIT_FATAL;
}

int run_contexts(const struct run_kind *kind, struct error *error)
{
    struct running running = {.kind = kind};
    struct run *run = &running.run;
    int code = selection_open(&run->selection, error) ? sides_open(&run->sides, &run->selection, error) : EXIT_FATAL;
    if (code == EXIT_CLEAN)
        code = run_opened(&running, error);
    outputs_discard(&running.outputs);
    log_close(&running.log);
    printed_close(&running.printed);
    results_close(&run->results);
    sides_close(&run->sides);
    selection_close(&run->selection);
    arena_free(&running.arena);
    return code;
}
