// Says what was compared, what was not, and what stands out.
#include "replay/results/summary.h"

#include "support/escape.h"

#include <inttypes.h>

static void write_counts(const struct results *results, const struct totals *totals, struct buffer *out)
{
    uint64_t unfit = 0;
    vector_each (collection, &results->collections)
        unfit += collection->unfit;
    if (results->has_diff_columns)
        buffer_printf(out, "Compared %" PRIu64 ", differing %" PRIu64, totals->compared, totals->differing);
    else
        buffer_printf(out, "Replayed %" PRIu64 ", matching the recording %" PRIu64, totals->compared, totals->matching);
    buffer_printf(out, ", missed %" PRIu64 ", failed %" PRIu64 ", skipped %" PRIu64 "\n", totals->missed,
                  totals->failed, totals->skipped);
    if (unfit)
        buffer_printf(out, "Left out: %" PRIu64 " contexts of another release or target\n", unfit);
    if (totals->borrowed_answers || totals->made_up_answers)
        buffer_printf(out, "Answers borrowed %" PRIu64 ", made up %" PRIu64 "\n", totals->borrowed_answers,
                      totals->made_up_answers);
}

void summary_rows(struct results *results, const char *title, const char *sql, struct buffer *out)
{
    sqlite3_stmt *row = database_prepare(&results->database, sql);
    for (bool first = true; database_step(&results->database, row); first = false) {
        buffer_printf(out, "%s  ", first ? title : "");
        escape_line(out, column_text(row, 0));
        buffer_byte(out, '\n');
    }
    sqlite3_finalize(row);
}

bool summary_write(struct results *results, struct buffer *out, struct error *error)
{
    struct totals totals = results_totals(results);
    write_counts(results, &totals, out);
    uint64_t base = totals.metrics[BASE][METRIC_CODE_BYTES], diff = totals.metrics[DIFF][METRIC_CODE_BYTES];
    if (!totals.compared)
        buffer_text(out, "Nothing was compared.\n");
    else if (results->has_diff_columns)
        buffer_printf(out,
                      "Code bytes %" PRIu64 " -> %" PRIu64 " (%+" PRId64 "); %" PRIu64 " smaller, %" PRIu64 " larger\n",
                      base, diff, (int64_t)(diff - base), totals.improved, totals.regressed);
    summary_rows(results, "\nTop changes\n",
                 "SELECT printf('%+6d  #%d  %s  [%s]', diff_ActualCodeBytes - base_ActualCodeBytes, context, name, "
                 "reasons) FROM rows"
                 " WHERE reasons != '' ORDER BY abs(diff_ActualCodeBytes - base_ActualCodeBytes) DESC, collection, "
                 "context LIMIT 10",
                 out);
    summarize_failures(results, out);
    summarize_misses(results, out);
    return database_check(&results->database, error);
}
