// Writes the CSV of -details: SuperPMI's columns, the metrics, and then ours.
#include "diff/results/results.h"

#include "support/escape.h"

#define TRUTH(condition) "iif(" condition ", 'True', 'False')"

// All columns but the JIT metrics come straight from a query, whose first two columns hold each side's JIT metrics.
struct details {
    struct results *results;
    size_t sides;
    metric_totals jit_metrics; // By name. The sums serve as the values of the current row.
    int count;                 // Of the query's columns so far.
    int jit_metrics_place;     // The query's column before which they go.
    struct buffer sql, *out;
};

static void add_column(struct details *details, bool is_present, const char *title, const char *sql)
{
    if (!is_present)
        return;
    escape_csv(details->out, title);
    buffer_byte(details->out, ',');
    if (sql) {
        buffer_printf(&details->sql, ", %s", sql);
        details->count++;
    }
}

// A column for each side. `sql` is what follows the side's name, or NULL for a JIT metric.
static void add_metric(struct details *details, const char *name, const char *sql)
{
    struct arena *arena = &details->results->scratch;
    for (enum side_index side = BASE; side < details->sides; side++) {
        const char *prefix = details->sides == 1 ? "" : side == BASE ? "Base " : "Diff ";
        add_column(details, true, arena_printf(arena, "%s%s", prefix, name),
                   sql ? arena_printf(arena, "%s_%s", side_name(side), sql) : NULL);
    }
}

static void add_columns(struct details *details)
{
    bool two_sides = details->sides == SIDES;
    add_column(details, true, "Context", "context");
    add_column(details, true, "Context size", "size");
    add_column(details, true, "Method full name", "name");
    add_column(details, true, "Tier name", "tier");
    add_metric(details, two_sides ? "result" : "Result", "result");
    add_column(details, true, "MinOpts", TRUTH("min_opts"));
    add_column(details, two_sides, "Has diff", TRUTH("reason_bits"));
    add_metric(details, two_sides ? "instructions" : "Instructions", "instructions");
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        add_metric(details, metric_name(metric), metric_name(metric));
    details->jit_metrics_place = details->count;
    vector_each (total, &details->jit_metrics)
        add_metric(details, total->name, NULL);
    add_column(details, true, "Context hash", "hash");
    add_column(details, !two_sides, "Matches recording", "matches");
    add_column(details, two_sides, "Diff reason", "reasons");
    add_column(details, true, "Failure", "failure");
    add_column(details, true, "Borrowed answers", "borrowed");
    add_column(details, true, "Debug findings", "findings");
    add_column(details, details->results->run.profile.samples, "Samples", "samples");
    add_column(details, details->results->collections.count > 1, "Collection",
               "(SELECT path FROM temp.paths WHERE rowid = r.collection + 1)");
    add_column(details, true, "No code", "no_code");
}

// A side that reported nothing, as one that failed, gets zeroes: scripts add these columns up.
static void write_jit_metrics(struct details *details, sqlite3_stmt *row)
{
    metric_totals *values = &details->jit_metrics;
    for (enum side_index side = BASE; side < details->sides && values->count; side++) {
        vector_each (value, values)
            value->sums[side] = 0;
        struct reader reader = column_bytes(row, side);
        for (struct reported_metric metric; jit_metrics_next(&reader, &metric);) {
            struct metric_total *value = bsearch(&(struct metric_total){.name = metric.name}, values->items,
                                                 values->count, sizeof *value, metric_total_by_name);
            if (value)
                value->sums[side] = metric.value;
        }
    }
    vector_each (value, values) {
        for (size_t side = 0; side < details->sides; side++) {
            if (value->sums[side] == 0)
                buffer_append(details->out, "0,", 2);
            else
                buffer_printf(details->out, "%.15g,", value->sums[side]);
        }
    }
}

bool details_write(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    struct database *database = &results->database;
    struct details details = {.results = results,
                              .sides = results->has_diff_columns ? SIDES : 1,
                              .jit_metrics = slice_jit_metrics(results, results_whole(results)),
                              .count = SIDES,
                              .out = out};
    jit_metrics_drop_own(&details.jit_metrics);
    for (enum side_index side = BASE; side < SIDES; side++)
        buffer_printf(&details.sql,
                      "%s iif(%d, (SELECT data FROM attachments a WHERE (a.collection, a.context, kind) ="
                      " (r.collection, r.context, '%s')), NULL)",
                      side == BASE ? "SELECT" : ",", details.jit_metrics.count && side < details.sides,
                      ATTACHMENT_METRICS(side));
    add_columns(&details);
    out->bytes[out->size - 1] = '\n'; // In place of the last comma.
    buffer_text(&details.sql, " FROM rows r ORDER BY collection, context");
    vector_each (collection, &results->collections)
        results_insert(results, "temp.paths", FIELDS(FIELD("path", collection->path)));
    sqlite3_stmt *row = database_prepare(database, arena_take(&results->scratch, &details.sql));
    while (query_next(database, row)) {
        for (int i = SIDES; i < details.count; i++) {
            if (i == details.jit_metrics_place)
                write_jit_metrics(&details, row);
            (sqlite3_column_type(row, i) == SQLITE_INTEGER ? buffer_text : escape_csv)(out, column_text(row, i));
            buffer_byte(out, i + 1 < details.count ? ',' : '\n');
        }
        if (!output_write_if_large(file, out, error))
            return false;
    }
    return true;
}
