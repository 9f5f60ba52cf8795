// Compiles, relocates and digests, and turns the outcome into a result.
#include "replay/engine/compile.h"

#include "diff/relocation/relocation.h"
#include "diff/throughput/instruction_count.h"
#include "diff/verdict.h"
#include "jitiface/jit/libraries.h"
#include "jitiface/replayer/synthesize.h"
#include "replay/triage/failure.h"
#include "replay/triage/miss.h"

bool station_begin(struct station *station, struct worker *worker, struct task task,
                   const struct selected_pack *selected, uint32_t item)
{
    if (!station->selected || station->selected->pack->process != selected->pack->process)
        for (size_t side = 0; side < station->sides->count; side++)
            station->settings[side] = side_settings(&station->sides->items[side], selected->pack->process);
    arena_reset(&station->arena);
    station->worker = worker;
    station->task = task;
    station->selected = selected;
    station->item = item;
    station->index = selected_index(selected, item);
    station->names.context = NULL;
    station->lender.store = &station->selection->collections.items[selected->collection].store;
    station->lender.process = selected->pack->process;
    station->lender.index = station->index;
    station->lender.arena = &station->arena;
    station->lender.worker = worker;
    station->lender.error = &station->error;
    station->context = station->failed ? NULL : selection_read(station->selection, selected, item, &station->error);
    station->failed = !station->context;
    return !station->failed;
}

struct context_names *station_names(struct station *station)
{
    if (!station->names.context)
        context_names_load(&station->names, station->context);
    return &station->names;
}

struct attempt station_attempt(const struct station *station, enum side_index side, enum answer_order order)
{
    return (struct attempt){.side = side,
                            .jit = &station->sides->items[side].jit,
                            .stage = (int)side,
                            .context = station->context,
                            .options = {.order = order,
                                        .rebase = side == DIFF ? options.rebase : 0,
                                        .settings = station->sides->items[side].settings,
                                        .ignore_recorded_settings = options.ignore_stored_config,
                                        .context_number = station->index,
                                        .borrow = options.no_borrow ? NULL : borrow_cache_borrow,
                                        .lender = (struct borrow_cache *)&station->lender,
                                        .improvise = options.no_borrow ? NULL : improvise_answer}};
}

static enum result result_of(const struct summary *summary, const struct summary *recorded)
{
    switch (summary->outcome) {
    case OUTCOME_CODE:
    case OUTCOME_THREW:
        return RESULT_SUCCESS;
    case OUTCOME_REJECTED:
        return recorded->outcome == OUTCOME_REJECTED && recorded->result == summary->result ? RESULT_SUCCESS
                                                                                            : RESULT_ERROR;
    case OUTCOME_SKIPPED:
        return RESULT_SKIPPED;
    case OUTCOME_MISS:
        return RESULT_MISS;
    default:
        return RESULT_ERROR;
    }
}

static void run_jit(struct station *station, struct attempt *attempt)
{
    struct instruction_counter *counter = station->counters[attempt->side];
    struct jit *jit = attempt->jit;
    // A JIT keeps some of its first settings for good.
    if (jit_has_other_settings(jit, replay_sources(&attempt->options, attempt->context)))
        worker_start_afresh(station->worker);
    struct task_step outer = worker_enter(station->worker, attempt->stage);
    // Starting the JIT is no part of any compile's count.
    bool started = !counter || jit_start(jit, replay_sources(&attempt->options, attempt->context), &station->error);
    if (counter)
        instruction_counter_start(counter);
    station->failed = !started || !replay_compile(&station->replayer, jit, attempt->context, &attempt->options,
                                                  &station->arena, &attempt->compilation, &station->error);
    attempt->result.instructions = counter ? instruction_counter_stop(counter) : 0;
    worker_resume(station->worker, outer);
    station->failed |= station->lender.failed;
    station->failed = station->failed || (!attempt->may_share && !libraries_check(jit->libraries, &station->error));
    station->printed.size = 0;
    worker_take_printed(station->worker, &station->printed);
    attempt->printed_size = station->printed.size;
    attempt->printed =
        attempt->printed_size ? arena_copy(&station->arena, station->printed.bytes, attempt->printed_size) : "";
}

static void finish_code(struct station *station, struct compilation *compilation)
{
    struct error error;
    if (output_relocate(&compilation->output, &station->arena, &error)) {
        compilation->summary.digest = output_digest(&compilation->output, &station->arena);
    } else {
        compilation->summary = (struct summary){.outcome = OUTCOME_INVALID};
        compilation->failure = arena_string(&station->arena, error.message);
    }
}

void station_compile(struct station *station, struct attempt *attempt)
{
    if (attempt->options.order != ANSWERS_IN_ORDER && !attempt->marks_are_settled) {
        compile_with_own_marks(station, attempt);
        return;
    }
    struct compilation *compilation = &attempt->compilation;
    *compilation = (struct compilation){.summary.outcome = OUTCOME_CRASH};
    attempt->result = (struct side_result){0};
    station->lender.made_up = 0;
    station->lender.failed = false;
    attempt->crash = worker_next_crash(station->worker, attempt->stage);
    if (!attempt->crash && !station->failed)
        run_jit(station, attempt);
    if (compilation->summary.outcome == OUTCOME_CODE)
        finish_code(station, compilation);
    struct side_result *result = &attempt->result;
    result->summary = compilation->summary;
    result->result = result_of(&result->summary, &attempt->context->recorded);
    result->borrowed = (uint32_t)compilation->borrowed.count - station->lender.made_up;
    result->made_up = compilation->made_up + station->lender.made_up;
    result->reusable = result->result == RESULT_SUCCESS && !compilation->borrowed.count &&
                       !compilation->read_settings && !attempt->printed_size && !attempt->jit->libraries->has_untried;
}

void station_report(struct station *station, const struct attempt *attempt, struct row *row)
{
    enum result result = attempt->result.result;
    if (result == RESULT_ERROR && row_result(row) != RESULT_ERROR)
        report_failure(station, attempt, row);
    else if (result == RESULT_MISS && row_result(row) < RESULT_MISS)
        report_miss(station, attempt, row);
    row->facts.sides[attempt->side] = attempt->result;
    row_attach(row, ATTACHMENT_PRINTED(attempt->side), attempt->printed, attempt->printed_size, &station->arena);

    struct buffer *metrics = &station->printed;
    metrics->size = 0;
    vector_each (metric, &attempt->compilation.output.reported_metrics) {
        buffer_sized_string(metrics, metric->name);
        buffer_append(metrics, &metric->value, sizeof metric->value);
    }
    row_attach(row, ATTACHMENT_METRICS(attempt->side), metrics->bytes, metrics->size, &station->arena);
}
