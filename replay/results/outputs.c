// Writes the results as CSV, JSON and a list of contexts.
#include "replay/results/outputs.h"

#include "support/escape.h"

#include <inttypes.h>

enum {
    FLUSH_BYTES = 1 << 16,
};

#define TRUTH(condition) "iif(" condition ", 'True', 'False')"

static bool write_query(struct results *results, const char *sql, bool with_header, struct new_file *file,
                        struct buffer *out, struct error *error)
{
    sqlite3_stmt *row = database_prepare(&results->database, sql);
    int count = sqlite3_column_count(row);
    for (int i = 0; with_header && i < count; i++) {
        escape_csv(out, sqlite3_column_name(row, i));
        buffer_byte(out, i + 1 < count ? ',' : '\n');
    }
    bool written = true;
    while (written && database_step(&results->database, row)) {
        for (int i = 0; i < count; i++) {
            (sqlite3_column_type(row, i) == SQLITE_TEXT ? escape_csv : buffer_text)(out, column_text(row, i));
            buffer_byte(out, i + 1 < count ? ',' : '\n');
        }
        written = out->size < FLUSH_BYTES || new_file_write(file, out, error);
    }
    sqlite3_finalize(row);
    return written && database_check(&results->database, error);
}

static bool write_details(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    struct buffer sql = {0};
    buffer_text(&sql,
                "SELECT context AS Context, size AS [Context size], name AS [Method full name], tier AS [Tier name], ");
    buffer_text(
        &sql,
        results->has_diff_columns
            ? "base_result AS [Base result], diff_result AS [Diff result], " TRUTH("min_opts") " AS MinOpts, " TRUTH(
                  "reasons != ''") " AS [Has diff], base_instructions AS [Base instructions],"
                                   " diff_instructions AS [Diff instructions]"
            : "result AS Result, " TRUTH("min_opts") " AS MinOpts, base_instructions AS Instructions");
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *name = metric_name(metric);
        if (results->has_diff_columns)
            buffer_printf(&sql, ", base_%s AS [Base %s], diff_%s AS [Diff %s]", name, name, name, name);
        else
            buffer_printf(&sql, ", base_%s AS %s", name, name);
    }
    buffer_printf(&sql,
                  ", hash AS [Context hash], %s, failure AS Failure, borrowed AS [Borrowed answers] FROM rows ORDER BY "
                  "collection, context",
                  results->has_diff_columns ? "reasons AS [Diff reason]" : "matches AS [Matches recording]");
    bool written = write_query(results, buffer_string(&sql), true, file, out, error);
    buffer_free(&sql);
    return written;
}

static bool write_json(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    (void)file, (void)error;
    struct totals totals = results_totals(results);
    buffer_printf(out, "{\n  \"kind\": \"%s\",\n", results->kind);
#define X(name) buffer_printf(out, "  \"" #name "\": %" PRIu64 ",\n", totals.name);
    TALLIES(X)
#undef X
    buffer_printf(out, "  \"exit_code\": %d\n}\n", results_exit_code(results));
    return true;
}

static bool write_failing_list(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    return write_query(results, "SELECT context FROM rows WHERE NOT clean ORDER BY context", false, file, out, error);
}

static const struct {
    const char *const *path;
    bool (*write)(struct results *results, struct new_file *file, struct buffer *out, struct error *error);
} kinds[] = {
    {&options.details, write_details}, {&options.json, write_json}, {&options.failing_list, write_failing_list}};

bool outputs_open(struct outputs *outputs, struct error *error)
{
    if (options.failing_list && options.arguments.count > 1)
        return fail(error, "-f lists the contexts of one collection, but %zu are named", options.arguments.count);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *path = *kinds[i].path;
        if (path && !(check_not_an_input(path, error) && new_file_open(&outputs->files[i], path, 0666, error)))
            return false;
    }
    return true;
}

bool outputs_write(struct outputs *outputs, struct results *results, struct error *error)
{
    struct buffer out = {0};
    bool written = true;
    for (size_t i = 0; written && i < COUNT_OF(kinds); i++)
        written = !*kinds[i].path || (kinds[i].write(results, &outputs->files[i], &out, error) &&
                                      new_file_write(&outputs->files[i], &out, error));
    for (size_t i = 0; written && i < COUNT_OF(kinds); i++)
        written = !*kinds[i].path || new_file_commit(&outputs->files[i], error);
    buffer_free(&out);
    return written;
}

void outputs_discard(struct outputs *outputs)
{
    for (size_t i = 0; i < COUNT_OF(outputs->files); i++)
        new_file_discard(&outputs->files[i]);
}
