// Opens, fills and names the output files.
#include "replay/results/outputs.h"

#include "replay/results/details.h"
#include "replay/results/json.h"
#include "replay/results/results_file.h"

static bool write_json(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    (void)file, (void)error;
    json_write(results, out);
    return true;
}

static bool write_list(struct results *results, const char *sql, struct new_file *file, struct buffer *out,
                       struct error *error)
{
    sqlite3_stmt *row = database_prepare(&results->database, sql);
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
    return write_list(results,
                      options.diff_list ? "SELECT context FROM rows WHERE NOT clean AND reasons = '' ORDER BY context"
                                        : "SELECT context FROM rows WHERE NOT clean ORDER BY context",
                      file, out, error);
}

static bool write_diff_list(struct results *results, struct new_file *file, struct buffer *out, struct error *error)
{
    return write_list(results, "SELECT context FROM rows WHERE reasons != '' ORDER BY context", file, out, error);
}

static const struct {
    const char *const *path;
    bool (*write)(struct results *results, struct new_file *file, struct buffer *out, struct error *error);
} kinds[] = {{&options.details, details_write},
             {&options.json, write_json},
             {&options.failing_list, write_failing_list},
             {&options.diff_list, write_diff_list}};

// Only files that are renamed into place would replace one another.
static bool check_apart(const struct new_file *file, const char *other, struct error *error)
{
    return !file->temporary || !other || !(strcmp(file->path, other) == 0 || same_file(file->path, other)) ||
           fail(error, "%s is named for two outputs", other);
}

bool outputs_open(struct outputs *outputs, const struct results *results, struct error *error)
{
    if ((options.failing_list || options.diff_list) && results->collections.count > 1)
        return fail(error, "%s lists the contexts of one collection, but there are %zu; use -details",
                    options.failing_list ? "-f" : "-diffMCList", results->collections.count);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *path = *kinds[i].path;
        struct new_file *file = &outputs->files[i];
        if (path && !(check_output_path(path, error) && new_file_open(file, path, 0666, error) &&
                      check_apart(file, options.results, error) && check_apart(file, options.log, error)))
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (!check_apart(file, *kinds[earlier].path, error))
                return false;
    }
    return check_apart(&results->file, options.log, error);
}

bool outputs_write(struct outputs *outputs, struct results *results, struct error *error)
{
    struct buffer out = {0};
    bool written = true;
    for (size_t i = 0; written && i < COUNT_OF(kinds); i++)
        written = !*kinds[i].path ||
                  (kinds[i].write(results, &outputs->files[i], &out, error) &&
                   database_check(&results->database, error) && new_file_write(&outputs->files[i], &out, error));
    written = written && results_save(results, error);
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
