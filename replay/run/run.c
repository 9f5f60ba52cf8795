// The parent's course through a run.
#include "replay/run/run.h"

#include "replay/report/report.h"
#include "replay/results/log.h"
#include "replay/results/outputs.h"
#include "replay/results/summary.h"
#include "replay/run/printed.h"
#include "replay/run/progress.h"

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
    const struct batch *batch = &running->run.workload.batches.items[task.group];
    struct row row;
    uint64_t repeats = options.repeat_count;
    do {
        row = (struct row){.facts = {.collection = batch->collection, .context = batch_index(batch, task.item)}};
        if (!station_begin(station, worker, task, batch, task.item))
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
    if (problem || !row_read(&row, reply, &running->arena) || row.facts.collection >= run->workload.collections.count)
        return fail(error, "%s", problem ? problem : "a worker sent a result that makes no sense");
    if (running->kind->receive)
        running->kind->receive(running->kind->state, run, task, &row);
    running->failures += row_result(&row) == RESULT_ERROR;
    running->job.stop = options.failure_limit && running->failures >= options.failure_limit;
    progress_step(&running->progress);
    if (options.verbosity && !row_is_clean(&row))
        progress_hide(&running->progress);
    return printed_pass_on(&running->printed, &row, &running->progress, error) && log_row(&running->log, &row, error) &&
           results_add(&run->results, &row, &run->workload.collections.items[row.facts.collection].store, error);
}

static bool run_workers(struct running *running, struct error *error)
{
    struct workload *workload = &running->run.workload;
    uint32_t *sizes = arena_new(&workload->arena, uint32_t, workload->batches.count);
    for (size_t i = 0; i < workload->batches.count; i++)
        sizes[i] = (uint32_t)workload->batches.items[i].positions.count;
    running->job = (struct pool_job){.state = running,
                                     .group_sizes = sizes,
                                     .group_count = (uint32_t)workload->batches.count,
                                     .workers = (unsigned)options.workers,
                                     .timeout = options.timeout,
                                     .work = work,
                                     .receive = receive};
    running->progress = progress_start(workload->context_count);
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
    run->station = (struct station){.sides = &run->sides, .workload = &run->workload};
    bool done = results_create(&run->results, kind->name, kind->has_diff_columns, &run->workload, &run->sides, error) &&
                outputs_open(&running->outputs, &run->results, error) &&
                printed_open(&running->printed, &run->sides, error) && log_open(&running->log, error) &&
                (!options.report || report_check_folder(options.report, error)) &&
                (!kind->prepare || kind->prepare(kind->state, run, error)) && run_workers(running, error) &&
                conclude(running, error);
    return done ? results_exit_code(&run->results) : EXIT_FATAL;
}

int run_contexts(const struct run_kind *kind, struct error *error)
{
    struct running running = {.kind = kind};
    struct run *run = &running.run;
    int code = workload_open(&run->workload, error) ? sides_open(&run->sides, &run->workload, error) : EXIT_FATAL;
    if (code == EXIT_CLEAN)
        code = run_opened(&running, error);
    outputs_discard(&running.outputs);
    log_close(&running.log);
    printed_close(&running.printed);
    results_close(&run->results);
    sides_close(&run->sides);
    workload_close(&run->workload);
    arena_free(&running.arena);
    return code;
}
