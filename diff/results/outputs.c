// Opens, fills and names the output files.
#include "diff/results/results_file.h"

#include <fcntl.h>
#include <unistd.h>

bool is_standard_output(const char *path)
{
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

bool output_paths_open(const struct output_paths *paths, struct new_file *file, const char *path, mode_t mode,
                       struct error *error)
{
    if (!is_standard_output(path))
        return new_file_open_if(file, path, mode & paths->mode_of(path), paths->may_replace, error);
    *file = (struct new_file){.path = copy_string("to the standard output"),
                              .descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)};
    return file->descriptor >= 0 || fail_errno(error, "cannot write %s", file->path);
}

bool outputs_open(struct results *results, struct error *error)
{
    const struct output_paths *paths = &results->paths;
    if ((paths->failing_list || paths->diff_list) && results->collections.count > 1)
        return fail(error, "%s lists the contexts of one collection, but there are %zu; use -details",
                    paths->failing_list ? "-f" : "-diffMCList", results->collections.count);
    const char *wanted[RESULTS_OUTPUT_COUNT] = {paths->details, paths->json, paths->failing_list, paths->diff_list};
    for (enum results_output i = 0; i < RESULTS_OUTPUT_COUNT; i++)
        if (wanted[i] && !output_paths_open(paths, &results->outputs[i], wanted[i], 0666, error))
            return false;
    return true;
}

static bool fill(struct results *results, enum results_output which, struct new_file *file, struct buffer *out,
                 struct error *error)
{
    if (which == RESULTS_DETAILS)
        return details_write(results, file, out, error);
    if (which == RESULTS_JSON) {
        json_write(results, out);
        return true;
    }
    const char *condition = which == RESULTS_DIFF_LIST ? "reason_bits"
                            : results->paths.diff_list ? "NOT clean AND NOT reason_bits"
                                                       : "NOT clean";
    const char *sql = arena_printf(&results->arena, "SELECT context FROM rows WHERE %s ORDER BY 1", condition);
    for (sqlite3_stmt *row = database_prepare(&results->database, sql); query_next(&results->database, row);) {
        buffer_printf(out, "%lld\n", sqlite3_column_int64(row, 0));
        if (!output_write_if_large(file, out, error))
            return false;
    }
    return true;
}

bool outputs_write(struct results *results, struct error *error)
{
    struct new_file *files = results->outputs;
    LOCAL_BUFFER(out);
    for (enum results_output i = 0; i < RESULTS_OUTPUT_COUNT; i++)
        if (files[i].path && !(fill(results, i, &files[i], &out, error) && database_check(&results->database, error) &&
                               new_file_write(&files[i], &out, error)))
            return false;
    bool written = results_save(results, error);
    for (enum results_output i = 0; written && i < RESULTS_OUTPUT_COUNT; i++)
        written = !files[i].path || new_file_commit(&files[i], error);
    return written;
}
