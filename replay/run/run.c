// Runs the main pass, and passes its rows on to the log and the results.
#include "replay/run/run.h"

#include "diff/report/report.h"
#include "diff/results/outputs.h"
#include "replay/run/reporting.h"

struct running {
    const struct run_kind *kind;
    struct run run;
    struct pass pass;
    struct printed printed;
    struct log log;
    struct arena arena; // For one row.
    uint64_t failures;
    bool stop;
};

static void make_row(void *state, const struct worker_state *worker, struct task task, struct buffer *reply)
{
    struct running *running = state;
    struct context_id id = worker->input.id;
    struct row row;
    uint64_t repeats = running->run.config->repeat_count;
    do {
        row = (struct row){
            .facts = {.collection = id.collection, .context = id.index, .tier = worker->input.context->tier}};
        running->kind->process_context(running->kind->state, worker, task, &row);
        if (results_keep(&running->run.results, &row))
            row.facts.size = (uint32_t)context_size(worker->input.context);
    } while (--repeats && row_is_clean(&row) && engine_begin(worker->engine, (struct compile_input){.id = id}));
    row_write(&row, reply);
}

static bool receive_row(void *state, struct task task, struct reader *reply, struct error *error)
{
    struct running *running = state;
    struct run *run = &running->run;
    struct context_id id = selected_id(&running->pass.packs->items[task.group], task.item);
    struct row row;
    arena_reset(&running->arena);
    if (!row_read(&row, reply, &running->arena) || row.facts.collection != id.collection ||
        row.facts.context != id.index)
        return fail(error, "a worker sent a result that makes no sense");
    if (running->kind->receive)
        running->kind->receive(running->kind->state, run, task, &row);
    running->failures += row_result(&row) == RESULT_ERROR;
    running->stop = run->config->failure_limit && running->failures >= run->config->failure_limit;
    if (run->config->verbosity && !row_is_clean(&row))
        progress_hide(&running->pass.progress);
    return printed_pass_on(&running->printed, &row, &running->pass.progress, error) &&
           log_row(&running->log, &row, error) &&
           results_add(&run->results, &row, selection_store(engine_selection(run->engine), id.collection), error);
}

static bool conclude(struct running *running, struct error *error)
{
    const struct run_kind *kind = running->kind;
    struct results *results = &running->run.results;
    const char *report = running->run.config->outputs.report;
    if (kind->conclude)
        kind->conclude(kind->state, &running->run);
    LOCAL_BUFFER(summary);
    return results_finish(results, error) && (!report || report_write(results, report, error)) &&
           summary_write(results, &summary, error) && outputs_write(results, error) &&
           log_conclusion(&running->log, results, &summary, error);
}

static int run_opened(struct running *running, struct error *error)
{
    const struct run_kind *kind = running->kind;
    struct run *run = &running->run;
    const struct run_config *config = run->config;
    running->pass = (struct pass){running, make_row, receive_row, .stop = &running->stop};
    bool done = results_create(&run->results, kind->name, kind->has_diff_columns, config, run->engine, error) &&
                outputs_open(&run->results, error) && printed_open(&running->printed, config, error) &&
                log_open(&running->log, config, error) &&
                (!config->outputs.report || report_check_folder(config->outputs.report, error)) &&
                (!kind->prepare || kind->prepare(kind->state, run, error)) &&
                pass_run(run->engine, &running->pass, error) && conclude(running, error);
    return done ? results_exit_code(&run->results) : EXIT_FATAL;
}

int run_contexts(const struct run_kind *kind, const struct run_config *config, struct error *error)
{
    struct running running = {kind, .run = {config, .engine = engine_create(&config->engine)}};
    int code = engine_open(running.run.engine, &config->selector, error);
    if (code == EXIT_CLEAN)
        code = run_opened(&running, error);
    log_close(&running.log);
    printed_close(&running.printed);
    results_close(&running.run.results);
    engine_free(running.run.engine);
    arena_free(&running.arena);
    return code;
}
