// Picks the diffs to print, from those that the workers explained.
#include "diff/report/terminal.h"

#include "diff/report/attachments.h"
#include "diff/verdict.h"
#include "support/escape.h"

// A diff outside the code is less telling than any inside it. `picked` has the same order.
struct telling telling_of(const struct row *row)
{
    uint64_t base = row->facts.sides[BASE].summary.metrics[METRIC_CODE_BYTES],
             diff = row->facts.sides[DIFF].summary.metrics[METRIC_CODE_BYTES];
    return (struct telling){(diff > base) - (diff < base),
                            (uint64_t) !(row->facts.reasons & DIFF_CODE) << 40 | (base + diff)};
}

static const char picked[] =
    "SELECT context, name, data, collection FROM ("
    " SELECT context, name, data, collection, samples, sign(diff_ActualCodeBytes - base_ActualCodeBytes) AS direction,"
    "  row_number() OVER (PARTITION BY sign(diff_ActualCodeBytes - base_ActualCodeBytes)"
    "   ORDER BY reasons NOT LIKE 'code%', base_ActualCodeBytes + diff_ActualCodeBytes, collection, context) AS place"
    " FROM attachments JOIN rows USING (collection, context) WHERE kind = ?)"
    " ORDER BY samples DESC, iif(samples, 0, place), direction = 0, direction, collection, context LIMIT ?";

static const char findings[] =
    "SELECT context, name, " FIRST_FINDING " || char(10), collection FROM " ROWS_WITH_FINDINGS " LIMIT ?2";

// Returns whether there were any.
static bool write_picked(struct results *results, const char *title, const char *sql, const char *kind, int64_t limit,
                         struct buffer *out)
{
    size_t start = out->size;
    sqlite3_stmt *diff = database_prepare(&results->database, sql);
    database_bind(&results->database, diff, "ti", kind, limit);
    while (database_step(&results->database, diff)) {
        buffer_printf(out, "\n%s #%s", title, column_text(diff, 0));
        size_t collection = (size_t)sqlite3_column_int64(diff, 3);
        if (results->collections.count > 1 && collection < results->collections.count) {
            buffer_text(out, " in ");
            escape_line(out, results->collections.items[collection].path);
        }
        buffer_text(out, "  ");
        escape_line(out, column_text(diff, 1));
        buffer_printf(out, "\n%s", column_text(diff, 2));
    }
    sqlite3_finalize(diff);
    return out->size > start;
}

bool terminal_write_diffs(struct results *results, struct buffer *out, struct error *error)
{
    struct totals totals = results_totals(results);
    if (totals.differing && !write_picked(results, "Diff of", picked, ATTACHMENT_WHOLE_DIFF, TERMINAL_HANDFUL, out))
        write_picked(results, "Diff of", picked, ATTACHMENT_SHORT_DIFF, TERMINAL_EXAMPLES, out);
    if (totals.with_debug_findings)
        write_picked(results, "First debug finding of", findings, NULL, TERMINAL_FINDINGS, out);
    return database_check(&results->database, error);
}
