// Writes a report's files in an order that never leaves parts of two reports together.
#include "diff/report/report.h"

#include "diff/report/folder.h"
#include "diff/report/markdown.h"
#include "diff/report/page.h"

#include <unistd.h>

struct files {
    struct new_file summary, page;
};

static bool open_in(struct new_file *file, const char *folder, const char *name, mode_t mode, struct error *error)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", folder, name);
    bool opened = new_file_open(file, buffer_string(&path), mode, error);
    buffer_free(&path);
    return opened;
}

static bool open_files(struct files *files, const char *folder, mode_t mode, struct error *error)
{
    return folder_make(folder, mode, error) && folder_check(folder, error) &&
           open_in(&files->summary, folder, SUMMARY_FILE, mode, error) &&
           open_in(&files->page, folder, PAGE_FILE, mode, error);
}

static void discard_files(struct files *files)
{
    new_file_discard(&files->summary);
    new_file_discard(&files->page);
}

bool report_check_folder(const char *folder, struct error *error)
{
    if (is_standard_output(folder))
        return true;
    struct files files = {0};
    bool existed = access(folder, F_OK) == 0, usable = open_files(&files, folder, 0666, error);
    discard_files(&files);
    if (!existed)
        (void)rmdir(folder);
    return usable;
}

static bool render(struct results *results, struct files *files, struct error *error)
{
    struct sections sections = sections_build(results, FOR_REPORT);
    struct buffer summary = {0};
    markdown_write(&sections, &summary);
    bool written = database_check(&results->database, error) && new_file_write(&files->summary, &summary, error) &&
                   (!files->page.path || page_write(&sections, &files->page, error));
    buffer_free(&summary);
    return written && database_check(&results->database, error);
}

// The .dasm files cannot be replaced in one step, so the folder says meanwhile that it holds no whole report.
static bool withdraw_earlier(const struct files *files, mode_t mode, struct error *error)
{
    struct new_file notice = {0};
    struct buffer text = {0};
    buffer_text(&text, REPORT_MARK "\nThis report was not finished.\n");
    bool written = new_file_open(&notice, files->summary.path, mode, error) && new_file_write(&notice, &text, error) &&
                   new_file_commit(&notice, error);
    if (written)
        (void)unlink(files->page.path);
    new_file_discard(&notice);
    buffer_free(&text);
    return written;
}

static bool write_folder(struct results *results, struct files *files, const char *folder, struct error *error)
{
    mode_t mode = folder_file_mode(results, folder, &results->arena);
    return open_files(files, folder, mode, error) && render(results, files, error) &&
           withdraw_earlier(files, mode, error) && folder_replace_dasm(results, folder, mode, error) &&
           new_file_commit(&files->page, error) && new_file_commit(&files->summary, error);
}

bool report_write(struct results *results, const char *folder, struct error *error)
{
    struct files files = {0};
    bool written =
        is_standard_output(folder)
            ? output_paths_open(&results->paths, &files.summary, folder, 0666, error) && render(results, &files, error)
            : write_folder(results, &files, folder, error);
    discard_files(&files);
    return written;
}
