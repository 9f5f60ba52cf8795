// Opens, fills and names the output files.
#include "diff/results/outputs.h"

#include "diff/results/results_file.h"

enum output_file {
    DETAILS,
    JSON,
    FAILING_LIST,
    DIFF_LIST,
    FILE_COUNT,
};

bool outputs_open(struct outputs *outputs, const struct results *results, struct error *error)
{
    const struct output_paths *paths = &results->paths;
    if ((paths->failing_list || paths->diff_list) && results->collections.count > 1)
        return fail(error, "%s lists the contexts of one collection, but there are %zu; use -details",
                    paths->failing_list ? "-f" : "-diffMCList", results->collections.count);
    const char *wanted[FILE_COUNT] = {paths->details, paths->json, paths->failing_list, paths->diff_list};
    for (enum output_file i = 0; i < FILE_COUNT; i++)
        if (wanted[i] && !output_paths_open(paths, &outputs->files[i], wanted[i], 0666, error))
            return false;
    return true;
}

static bool fill(struct results *results, enum output_file which, struct new_file *file, struct buffer *out,
                 struct error *error)
{
    if (which == DETAILS)
        return details_write(results, file, out, error);
    if (which == JSON) {
        json_write(results, out);
        return true;
    }
    const char *condition = which == DIFF_LIST         ? "reason_bits"
                            : results->paths.diff_list ? "NOT clean AND NOT reason_bits"
                                                       : "NOT clean";
    const char *sql = arena_printf(&results->arena, "SELECT context FROM rows WHERE %s ORDER BY 1", condition);
    bool written = true;
    for (sqlite3_stmt *row = database_prepare(&results->database, sql);
         written && query_next(&results->database, row);) {
        buffer_printf(out, "%lld\n", sqlite3_column_int64(row, 0));
        written = output_write_if_large(file, out, error);
    }
    return written;
}

bool outputs_write(struct outputs *outputs, struct results *results, struct error *error)
{
    struct new_file *files = outputs->files;
    struct buffer out = {0};
    bool written = true;
    for (enum output_file i = 0; written && i < FILE_COUNT; i++)
        written =
            !files[i].path || (fill(results, i, &files[i], &out, error) && database_check(&results->database, error) &&
                               new_file_write(&files[i], &out, error));
    written = written && results_save(results, error);
    for (enum output_file i = 0; written && i < FILE_COUNT; i++)
        written = !files[i].path || new_file_commit(&files[i], error);
    buffer_free(&out);
    return written;
}

void outputs_discard(struct outputs *outputs)
{
    for (enum output_file i = 0; i < FILE_COUNT; i++)
        new_file_discard(&outputs->files[i]);
}
