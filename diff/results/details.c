// Writes a line for each row. All columns but the reported metrics come straight from a query.
#include "diff/results/details.h"

#include "support/escape.h"

#define TRUTH(condition) "iif(" condition ", 'True', 'False')"

enum presence {
    ALWAYS,
    WITH_ONE_SIDE,
    WITH_TWO_SIDES,
    WITH_SEVERAL_COLLECTIONS,
    WITH_A_PROFILE,
};

struct column {
    const char *title, *sql;
    enum presence presence;
};

static const struct column leading_columns[] = {
    {"Context", "context", ALWAYS},
    {"Context size", "size", ALWAYS},
    {"Method full name", "name", ALWAYS},
    {"Tier name", "tier", ALWAYS},
    {"Result", "result", WITH_ONE_SIDE},
    {"Base result", "base_result", WITH_TWO_SIDES},
    {"Diff result", "diff_result", WITH_TWO_SIDES},
    {"MinOpts", TRUTH("min_opts"), ALWAYS},
    {"Has diff", TRUTH("reasons != ''"), WITH_TWO_SIDES},
    {"Instructions", "base_instructions", WITH_ONE_SIDE},
    {"Base instructions", "base_instructions", WITH_TWO_SIDES},
    {"Diff instructions", "diff_instructions", WITH_TWO_SIDES},
    {0},
};

static const struct column trailing_columns[] = {
    {"Context hash", "hash", ALWAYS},
    {"Matches recording", "matches", WITH_ONE_SIDE},
    {"Diff reason", "reasons", WITH_TWO_SIDES},
    {"Failure", "failure", ALWAYS},
    {"Borrowed answers", "borrowed", ALWAYS},
    {"Debug findings", "findings", ALWAYS},
    {"Samples", "samples", WITH_A_PROFILE},
    {"Collection", "collection_path(collection)", WITH_SEVERAL_COLLECTIONS},
    {"No code", "no_code", ALWAYS},
    {0},
};

struct details {
    struct results *results;
    size_t sides;
    reported_totals reported; // By name. The sums serve as the values of the row in hand.
    int leading_count;        // The query's columns before the reported metrics, which take one for each side.
    struct buffer sql, *out;
};

static int add_columns(struct details *details, const struct column *columns)
{
    const struct results *results = details->results;
    bool present[] = {true, !results->has_diff_columns, results->has_diff_columns, results->collections.count > 1,
                      results->run.profile.samples > 0};
    int count = 0;
    for (; columns->title; columns++) {
        if (present[columns->presence]) {
            buffer_printf(details->out, "%s,", columns->title);
            buffer_printf(&details->sql, "%s,", columns->sql);
            count++;
        }
    }
    return count;
}

static void add_titles(struct details *details, const char *name)
{
    for (size_t side = 0; side < details->sides; side++) {
        const char *prefix = details->sides == 1 ? "" : side == BASE ? "Base " : "Diff ";
        escape_csv(details->out, arena_printf(&details->results->scratch, "%s%s", prefix, name));
        buffer_byte(details->out, ',');
    }
}

static void add_metrics(struct details *details)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        add_titles(details, metric_name(metric));
        for (enum side_index side = BASE; side < details->sides; side++, details->leading_count++)
            buffer_printf(&details->sql, "%s_%s,", side_name(side), metric_name(metric));
    }
    vector_each (total, &details->reported)
        add_titles(details, total->name);
    for (enum side_index side = BASE; side < details->sides; side++)
        buffer_printf(&details->sql,
                      "iif(%d, (SELECT data FROM attachments AS a WHERE a.collection = rows.collection AND"
                      " a.context = rows.context AND kind = '%s'), NULL),",
                      details->reported.count > 0, ATTACHMENT_METRICS(side));
}

// A side that reported nothing, as one that failed, gets zeroes: scripts add these columns up.
static void write_reported(struct details *details, sqlite3_stmt *row)
{
    reported_totals *values = &details->reported;
    for (size_t side = 0; side < details->sides && values->count; side++) {
        vector_each (value, values)
            value->sums[side] = 0;
        int column = details->leading_count + (int)side;
        const void *bytes = sqlite3_column_blob(row, column);
        struct reader reader = reader_of(bytes, (size_t)sqlite3_column_bytes(row, column));
        for (struct reported_metric metric; reported_next(&reader, &metric);) {
            struct reported_total *value = bsearch(&(struct reported_total){.name = metric.name}, values->items,
                                                   values->count, sizeof *value, reported_by_name);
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

static void write_fields(sqlite3_stmt *row, int first, int end, struct buffer *out)
{
    for (int i = first; i < end; i++) {
        (sqlite3_column_type(row, i) == SQLITE_INTEGER ? buffer_text : escape_csv)(out, column_text(row, i));
        buffer_byte(out, ',');
    }
}

static void end_line(struct buffer *out)
{
    out->bytes[out->size - 1] = '\n';
}

bool details_write(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    struct details details = {results, results->has_diff_columns ? SIDES : 1, results_reported(results), .out = out};
    reported_drop_own(&details.reported);
    buffer_text(&details.sql, "SELECT ");
    details.leading_count = add_columns(&details, leading_columns);
    add_metrics(&details);
    add_columns(&details, trailing_columns);
    end_line(out);
    details.sql.size--;
    buffer_text(&details.sql, " FROM rows ORDER BY collection, context");
    sqlite3_stmt *row = database_prepare(&results->database, buffer_string(&details.sql));
    bool written = true;
    while (written && database_step(&results->database, row)) {
        write_fields(row, 0, details.leading_count, out);
        write_reported(&details, row);
        write_fields(row, details.leading_count + (int)details.sides, sqlite3_column_count(row), out);
        end_line(out);
        written = out->size < OUTPUT_FLUSH_BYTES || new_file_write(file, out, error);
    }
    sqlite3_finalize(row);
    buffer_free(&details.sql);
    return written;
}
