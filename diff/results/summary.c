// Says what was compared, what was not, and what stands out, in 100 columns.
#include "diff/results/summary.h"

#include "diff/results/summary_heat.h"
#include "diff/results/verdict.h"
#include "support/escape.h"

#include <inttypes.h>
#include <math.h>

enum {
    LINE_WIDTH = 100,
    LABEL_WIDTH = 24,
    LEAST_NAME_WIDTH = 30,
    METRICS_SHOWN = 8,
};

static size_t characters_in(const uint8_t *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += (text[i] & 0xc0) != 0x80;
    return count;
}

// Appends the text in at most `width` characters, cutting from its middle, and returns how many it took.
static size_t write_clipped(struct buffer *out, const char *text, size_t width)
{
    struct buffer safe = {0};
    escape_line(&safe, text);
    size_t total = characters_in(safe.bytes, safe.size), head = (width - strlen("...")) / 4, seen = 0;
    for (size_t i = 0; i < safe.size; i++) {
        bool starts = characters_in(safe.bytes + i, 1);
        seen += starts;
        if (total <= width || seen <= head || seen > total - (width - strlen("...") - head))
            buffer_byte(out, safe.bytes[i]);
        else if (seen == head + 1 && starts)
            buffer_text(out, "...");
    }
    buffer_free(&safe);
    return MIN(total, width);
}

static void write_padded(struct buffer *out, const char *text, size_t width)
{
    size_t used = write_clipped(out, text, width);
    buffer_printf(out, "%*s", (int)(width - used), "");
}

// Ends the line that began at `start` with a method's or function's name, less its signature if there is no room.
static void end_with_name(struct buffer *out, size_t start, const char *name)
{
    size_t used = characters_in(out->bytes + start, out->size - start);
    size_t width = used + LEAST_NAME_WIDTH < LINE_WIDTH ? LINE_WIDTH - used : LEAST_NAME_WIDTH;
    char *shown = copy_string(name), *signature = strchr(shown, '(');
    if (strlen(shown) > width && signature && signature > shown)
        *signature = '\0';
    write_clipped(out, shown, width);
    buffer_byte(out, '\n');
    free(shown);
}

static void write_count(struct buffer *out, const char *what, uint64_t count, const char *remark)
{
    if (count)
        buffer_printf(out, "%s: %" PRIu64 "%s\n", what, count, remark);
}

static void write_counts(const struct results *results, const struct totals *totals, struct buffer *out)
{
    if (results->has_diff_columns)
        buffer_printf(out, "Compared %" PRIu64 ", differing %" PRIu64, totals->compared, totals->differing);
    else
        buffer_printf(out, "Replayed %" PRIu64 ", matching the recording %" PRIu64, totals->compared, totals->matching);
    buffer_printf(out, ", missed %" PRIu64 ", failed %" PRIu64 ", skipped %" PRIu64 "\n", totals->missed,
                  totals->failed, totals->skipped);
    write_count(out, "INCOMPLETE", results_not_tried(results), " contexts were not tried, because of -failureLimit");
    if (results->run.shards > 1)
        buffer_printf(out, "This is only shard %" PRIu64 "/%" PRIu64 "; `replay report` merges the -results of all\n",
                      results->run.shard, results->run.shards);
    write_count(out, "Left out", results_left_out(results), " contexts of another release or target");
    write_count(out, "Not matching the recording", totals->not_matching - totals->mismatched,
                ", as is usual with another JIT or other settings");
    write_count(out, "Not matching the recording", totals->mismatched,
                ", though the JIT and its settings are the same");
    if (totals->borrowed_answers || totals->made_up_answers)
        buffer_printf(out, "Answers borrowed %" PRIu64 ", made up %" PRIu64 "\n", totals->borrowed_answers,
                      totals->made_up_answers);
    write_count(out, "Base results known", totals->cached, ", from the recording or the cache");
    if (totals->debug_edges_checked || totals->debug_edges_not_checked || totals->with_debug_findings)
        buffer_printf(out,
                      "Debug ranges invalid %" PRIu64 ", slipped %" PRIu64 "; edges checked %" PRIu64
                      ", not checked %" PRIu64 "\n",
                      totals->invalid_debug_ranges, totals->slipped_debug_edges, totals->debug_edges_checked,
                      totals->debug_edges_not_checked);
}

static void write_change(struct buffer *out, double base, double diff, int decimals)
{
    buffer_printf(out, " %15.*f %15.*f %+14.*f", decimals, base, decimals, diff, decimals, diff - base);
    if (base != 0)
        buffer_printf(out, " %+8.3f%%", 100 * (diff - base) / base);
    buffer_byte(out, '\n');
}

static void write_table_row(const struct results *results, const char *label, struct slice slice, struct buffer *out)
{
    struct totals totals = slice_totals(results, slice);
    bool throughput = results_are_of(results, "tpdiff");
    uint64_t base = throughput ? totals.instructions[BASE] : totals.metrics[BASE][METRIC_CODE_BYTES],
             diff = throughput ? totals.instructions[DIFF] : totals.metrics[DIFF][METRIC_CODE_BYTES];
    if (!totals.compared && slice.tiers != ALL_TIERS)
        return;
    write_padded(out, label, LABEL_WIDTH);
    buffer_printf(out, " %8" PRIu64, totals.compared);
    if (results->has_diff_columns) {
        buffer_printf(out, " %9" PRIu64, totals.differing);
        write_change(out, (double)base, (double)diff, 0);
    } else {
        buffer_printf(out, " %9" PRIu64 " %15" PRIu64 "\n", totals.matching, base);
    }
}

static void write_table(const struct results *results, struct buffer *out)
{
    size_t count = results->collections.count;
    if (results->has_diff_columns)
        buffer_printf(out, "\n%-*s Compared Differing %15s %15s %14s\n", LABEL_WIDTH,
                      results_are_of(results, "tpdiff") ? "Instructions executed" : "Code bytes", "Base", "Diff",
                      "Change");
    else
        buffer_printf(out, "\n%*s Replayed  Matching %15s\n", LABEL_WIDTH, "", "Code bytes");
    write_table_row(results, "Overall", (struct slice){0, count, ALL_TIERS}, out);
    write_table_row(results, "MinOpts", (struct slice){0, count, MIN_OPTS_TIERS}, out);
    write_table_row(results, "FullOpts", (struct slice){0, count, FULL_OPTS_TIERS}, out);
    for (size_t i = 0; count > 1 && i < count; i++)
        write_table_row(results, results_collection_name(results, i), (struct slice){i, 1, ALL_TIERS}, out);
}

static double interest_of(const struct reported_total *total)
{
    double change = fabs(total->sums[DIFF] - total->sums[BASE]);
    return change == 0                             ? 0
           : strcmp(total->name, "PerfScore") == 0 ? INFINITY
                                                   : change / MAX(fabs(total->sums[BASE]), fabs(total->sums[DIFF]));
}

static int by_interest(const void *a, const void *b)
{
    double first = interest_of(a), second = interest_of(b);
    return first != second ? (first < second) - (first > second) : reported_by_name(a, b);
}

// Reported metrics are compared only where both JITs report some.
static void write_other_metrics(struct results *results, const struct totals *totals, struct buffer *out)
{
    reported_totals metrics = results_reported(results);
    reported_drop_own(&metrics);
    reported_drop_unmeasured(&metrics, SIDES);
    for (enum metric metric = METRIC_CODE_BYTES + 1; metric < METRIC_COUNT; metric++)
        arena_push(
            &results->arena, &metrics,
            (struct reported_total){metric_name(metric),
                                    {(double)totals->metrics[BASE][metric], (double)totals->metrics[DIFF][metric]}});
    qsort(metrics.items, metrics.count, sizeof *metrics.items, by_interest);
    for (size_t i = 0; i < MIN(metrics.count, METRICS_SHOWN) && interest_of(&metrics.items[i]) > 0; i++) {
        const struct reported_total *total = &metrics.items[i];
        size_t width = LABEL_WIDTH + strlen(" Compared Differing");
        buffer_text(out, i ? "" : "\nOther metrics that changed most\n");
        write_padded(out, total->name, width);
        write_change(out, total->sums[BASE], total->sums[DIFF], strcmp(total->name, "PerfScore") == 0 ? 2 : 0);
    }
}

static void write_top_changes(struct results *results, const struct totals *totals, struct buffer *out)
{
    sqlite3_stmt *row = database_prepare(
        &results->database,
        "SELECT change, place, max(length(place)) OVER (), reasons, name FROM (SELECT collection, context, name,"
        " iif(reasons = 'outcome', 0, diff_ActualCodeBytes - base_ActualCodeBytes) AS change,"
        " place(collection, context) AS place, reasons FROM rows WHERE reasons != ''"
        " ORDER BY abs(change) DESC, collection, context LIMIT 10) ORDER BY abs(change) DESC, collection, context");
    buffer_printf(out, "\nTop changes, of %" PRIu64 " smaller, %" PRIu64 " larger and %" PRIu64 " others\n",
                  totals->improved, totals->regressed, totals->differing - totals->improved - totals->regressed);
    while (database_step(&results->database, row)) {
        size_t start = out->size, width = MAX((size_t)sqlite3_column_int(row, 2), strlen("..."));
        int64_t change = sqlite3_column_int64(row, 0);
        buffer_printf(out, "  %+6" PRId64 "  ", change);
        write_padded(out, column_text(row, 1), MIN(width, LEAST_NAME_WIDTH));
        buffer_text(out, "  ");
        if (!change) {
            buffer_byte(out, '[');
            escape_line(out, column_text(row, 3));
            buffer_text(out, "] ");
        }
        end_with_name(out, start, column_text(row, 4));
    }
    sqlite3_finalize(row);
}

static void write_functions(struct results *results, const struct totals *totals, struct buffer *out)
{
    sqlite3_stmt *row = database_prepare(&results->database, CHANGED_FUNCTIONS " LIMIT 15");
    bool unnamed = false;
    for (bool first = true; database_step(&results->database, row); first = false) {
        const char *name = column_text(row, 0);
        double change = sqlite3_column_double(row, 2) - sqlite3_column_double(row, 1);
        buffer_text(out, first ? "\nFunctions that changed most, in instructions and as a share of the base\n" : "");
        size_t start = out->size;
        buffer_printf(out, "  %+14.0f %+8.3f%%  ", change, 100 * change / (double)MAX(totals->instructions[BASE], 1));
        end_with_name(out, start, *name ? name : "all functions without a symbol");
        unnamed |= !*name || *name == '+';
    }
    if (unnamed)
        buffer_text(out, "To name more functions, put each JIT's .dbg file beside it.\n");
    sqlite3_finalize(row);
}

void summary_methods(struct results *results, const char *title, const char *sql, struct buffer *out)
{
    sqlite3_stmt *row = database_prepare(&results->database, sql);
    for (bool first = true; database_step(&results->database, row); first = false) {
        buffer_text(out, first ? title : "");
        size_t start = out->size;
        buffer_text(out, "  ");
        escape_line(out, column_text(row, 0));
        buffer_text(out, "  ");
        end_with_name(out, start, column_text(row, 1));
    }
    sqlite3_finalize(row);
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
    buffer_printf(out, "%s\n", results_verdict(results));
    write_counts(results, &totals, out);
    if (totals.compared)
        write_table(results, out);
    summarize_heat(results, out);
    if (results_are_of(results, "tpdiff")) {
        write_functions(results, &totals, out);
    } else if (totals.differing) {
        write_other_metrics(results, &totals, out);
        write_top_changes(results, &totals, out);
    }
    summarize_failures(results, out);
    summarize_misses(results, out);
    return database_check(&results->database, error);
}
