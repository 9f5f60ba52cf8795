// Opens, fills and names the output files.
#include "diff/results/outputs.h"

#include "diff/results/details.h"
#include "diff/results/json.h"
#include "diff/results/results_file.h"

static bool write_json(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    (void)file, (void)error;
    json_write(results, out);
    return true;
}

static bool write_list(struct results *results, const char *condition, struct new_file *file, struct buffer *out,
                       struct error *error)
{
    sqlite3_stmt *row = database_prepare(
        &results->database, arena_printf(&results->arena, "SELECT context FROM rows WHERE %s ORDER BY 1", condition));
    bool written = true;
    while (written && database_step(&results->database, row)) {
        buffer_printf(out, "%lld\n", sqlite3_column_int64(row, 0));
        written = out->size < OUTPUT_FLUSH_BYTES || new_file_write(file, out, error);
    }
    sqlite3_finalize(row);
    return written;
}

static bool write_failing_list(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    return write_list(results, results->paths.diff_list ? "NOT clean AND reasons = ''" : "NOT clean", file, out, error);
}

static bool write_diff_list(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    return write_list(results, "reasons != ''", file, out, error);
}

bool outputs_open(struct outputs *outputs, const struct results *results, struct error *error)
{
    const struct output_paths *paths = &results->paths;
    if ((paths->failing_list || paths->diff_list) && results->collections.count > 1)
        return fail(error, "%s lists the contexts of one collection, but there are %zu; use -details",
                    paths->failing_list ? "-f" : "-diffMCList", results->collections.count);
    *outputs = (struct outputs){{{.path = paths->details, .write = details_write},
                                 {.path = paths->json, .write = write_json},
                                 {.path = paths->failing_list, .write = write_failing_list},
                                 {.path = paths->diff_list, .write = write_diff_list}}};
    for (struct output_file *item = outputs->items; item < outputs->items + COUNT_OF(outputs->items); item++)
        if (item->path && !output_paths_open(paths, &item->file, item->path, 0666, error))
            return false;
    return true;
}

bool outputs_write(struct outputs *outputs, struct results *results, struct error *error)
{
    struct output_file *end = outputs->items + COUNT_OF(outputs->items);
    struct buffer out = {0};
    bool written = true;
    for (struct output_file *item = outputs->items; written && item < end; item++)
        written =
            !item->path || (item->write(results, &item->file, &out, error) &&
                            database_check(&results->database, error) && new_file_write(&item->file, &out, error));
    written = written && results_save(results, error);
    for (struct output_file *item = outputs->items; written && item < end; item++)
        written = !item->path || new_file_commit(&item->file, error);
    buffer_free(&out);
    return written;
}

void outputs_discard(struct outputs *outputs)
{
    for (size_t i = 0; i < COUNT_OF(outputs->items); i++)
        new_file_discard(&outputs->items[i].file);
}
