// Fills in one side of a row.
#include "replay/triage/triage.h"

void row_take_result(const struct worker_state *worker, const struct compile_result *result, struct row *row)
{
    enum side_index side = result->request.side;
    if (result->side.result == RESULT_ERROR && row_result(row) != RESULT_ERROR)
        explain_failure(worker, result, row);
    else if (result->side.result == RESULT_MISS && row_result(row) < RESULT_MISS)
        explain_miss(worker, result, row);
    row->facts.sides[side] = result->side;
    row_attach(row, ATTACHMENT_PRINTED(side), result->printed, result->printed_size, worker->arena);

    LOCAL_BUFFER(metrics);
    vector_each (metric, &result->compilation.output.reported_metrics) {
        buffer_sized_string(&metrics, metric->name);
        buffer_append(&metrics, &metric->value, sizeof metric->value);
    }
    row_attach(row, ATTACHMENT_METRICS(side), metrics.bytes, metrics.size, worker->arena);
}
