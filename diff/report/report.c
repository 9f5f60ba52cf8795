// Writes a report's folder, in an order that never leaves parts of two reports together. Whatever else is in the folder
// belongs to the user, and is never touched.
#include "diff/report/report.h"

#include "diff/report/internal.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUMMARY_FILE "summary.md"
#define PAGE_FILE "index.html"

enum ownership {
    ABSENT,
    OURS,
    FOREIGN,
};

// A file that a report wrote has `mark` near its start.
static enum ownership ownership_of(const char *path, const char *mark)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return ABSENT;
    char start[128] = "";
    int file = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t size = file < 0 ? -1 : read(file, start, sizeof start - 1);
    if (file >= 0)
        (void)close(file);
    // A run that was killed may have left a listing empty.
    return (size == 0 && ends_with(path, ".dasm")) || (size > 0 && strstr(start, mark)) ? OURS : FOREIGN;
}

struct dasm_visit {
    enum {
        CHECK_OWNERSHIP,
        NARROW_MODE,
        REMOVE
    } job;
    struct arena *arena;
    const char *foreign; // A file that no report wrote.
    mode_t mode;         // Keeps only the bits that every file and folder has.
};

static void narrow_mode(mode_t *mode, const char *path)
{
    struct stat status;
    if (*mode & (S_IRWXG | S_IRWXO) && stat(path, &status) == 0)
        *mode &= status.st_mode | S_IRWXU;
}

// Visits and counts the files named N.dasm in the folder and, at the top, in the folders of collections. Follows no
// links.
static size_t visit_dasm(const char *folder, bool top, struct dasm_visit *visit)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!entries)
        return 0;
    narrow_mode(&visit->mode, folder);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        size_t digits = strspn(entry->d_name, "0123456789");
        const char *path = arena_printf(visit->arena, "%s/%s", folder, entry->d_name);
        if (digits && top && entry->d_name[digits] == '-')
            count += visit_dasm(path, false, visit);
        if (!digits || strcmp(entry->d_name + digits, ".dasm") != 0)
            continue;
        count++;
        if (visit->job == REMOVE)
            (void)unlink(path);
        else if (visit->job == NARROW_MODE)
            narrow_mode(&visit->mode, path);
        else if (ownership_of(path, DASM_HEADER) == FOREIGN)
            visit->foreign = path;
    }
    (void)closedir(entries);
    if (visit->job == REMOVE && count)
        (void)rmdir(folder); // Only if it is empty now.
    return count;
}

// The mode of a report's files: no wider than the results allow, nor than any file of an earlier report there.
static mode_t file_mode_in(const struct results *results, const char *folder, struct arena *arena)
{
    const char *summary = arena_printf(arena, "%s/" SUMMARY_FILE, folder);
    struct dasm_visit visit = {NARROW_MODE, arena, .mode = results->paths.mode_of(summary)};
    narrow_mode(&visit.mode, summary);
    narrow_mode(&visit.mode, arena_printf(arena, "%s/" PAGE_FILE, folder));
    for (enum side_index side = BASE; side < SIDES; side++)
        visit_dasm(arena_printf(arena, "%s/%s", folder, side_name(side)), true, &visit);
    return visit.mode;
}

// Whoever may read files of that mode can enter it.
static bool folder_make(const char *folder, mode_t file_mode, struct error *error)
{
    mode_t readers = file_mode & (S_IRUSR | S_IRGRP | S_IROTH);
    return make_folders(folder, file_mode | readers >> 2, error);
}

// Something in the folder that has one of a report's names but is not from an earlier report; or NULL.
static const char *find_foreign(const char *folder, struct arena *arena)
{
    const char *page_path = arena_printf(arena, "%s/" PAGE_FILE, folder),
               *summary_path = arena_printf(arena, "%s/" SUMMARY_FILE, folder);
    enum ownership page = ownership_of(page_path, REPORT_MARK), summary = ownership_of(summary_path, REPORT_MARK);
    if (page == FOREIGN || summary == FOREIGN)
        return page == FOREIGN ? page_path : summary_path;
    for (enum side_index side = BASE; side < SIDES; side++) {
        const char *path = arena_printf(arena, "%s/%s", folder, side_name(side));
        struct stat status;
        struct dasm_visit visit = {CHECK_OWNERSHIP, .arena = arena};
        if (lstat(path, &status) == 0 &&
            (!S_ISDIR(status.st_mode) || (visit_dasm(path, true, &visit) && !page && !summary)))
            return path;
        if (visit.foreign)
            return visit.foreign;
    }
    return NULL;
}

const char *folder_of_collection(const struct results *results, size_t collection, struct arena *arena)
{
    if (results->collections.count == 1)
        return "";
    char *name = arena_printf(arena, "%.64s", file_name(results->collections.items[collection].path));
    if (ends_with(name, ".db"))
        name[strlen(name) - strlen(".db")] = '\0';
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) || strchr(".-", *at) ? *at : '_';
    return arena_printf(arena, "%zu-%s/", collection + 1, name);
}

static bool write_file(const char *path, mode_t mode, const struct buffer *text, struct error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool written = file >= 0 && write_fully(file, text->bytes, text->size);
    written &= file < 0 || close(file) == 0;
    if (written)
        return true;
    fail_errno(error, "cannot write %s", path);
    if (file >= 0)
        (void)unlink(path); // A later report would take a cut-off file for the user's.
    return false;
}

static bool write_dasm(struct results *results, size_t collection, enum side_index side, const char *folder,
                       mode_t mode, struct error *error)
{
    sqlite3_stmt *dasm =
        database_prepare(&results->database, "SELECT context, data FROM attachments WHERE collection = ? AND kind = ?");
    database_bind(&results->database, dasm, "it", (int64_t)collection, ATTACHMENT_DASM(side));
    LOCAL_BUFFER(path);
    LOCAL_BUFFER(text);
    for (bool first = true; query_next(&results->database, dasm); first = false) {
        attachment_decompress(&text, column_bytes(dasm, 1));
        path.size = 0;
        buffer_printf(&path, "%s%u.dasm", folder, (unsigned)sqlite3_column_int64(dasm, 0));
        if (!text.size)
            return fail(error, "the results are damaged: they lack %s", buffer_string(&path));
        if ((first && !folder_make(folder, mode, error)) || !write_file(buffer_string(&path), mode, &text, error))
            return false;
    }
    return true;
}

// Removes the .dasm files of an earlier report, and writes those of the results.
static bool replace_dasm(struct results *results, const char *folder, mode_t mode, struct error *error)
{
    LOCAL_ARENA(arena);
    bool written = true;
    for (enum side_index side = BASE; side < SIDES; side++) {
        const char *top = arena_printf(&arena, "%s/%s", folder, side_name(side));
        visit_dasm(top, true, &(struct dasm_visit){REMOVE, .arena = &arena});
        for (size_t i = 0; written && i < results->collections.count; i++)
            written =
                write_dasm(results, i, side,
                           arena_printf(&arena, "%s/%s", top, folder_of_collection(results, i, &arena)), mode, error);
    }
    return written && database_check(&results->database, error);
}

static bool open_files(struct new_file *summary, struct new_file *page, const char *folder, mode_t mode,
                       struct error *error)
{
    if (!folder_make(folder, mode, error))
        return false;
    LOCAL_ARENA(arena);
    const char *foreign = find_foreign(folder, &arena);
    if (foreign)
        return fail(error,
                    "a report would replace %s, which is not from an earlier one; move it or name another folder",
                    foreign);
    return new_file_open(summary, arena_printf(&arena, "%s/" SUMMARY_FILE, folder), mode, error) &&
           new_file_open(page, arena_printf(&arena, "%s/" PAGE_FILE, folder), mode, error);
}

bool report_check_folder(const char *folder, struct error *error)
{
    if (is_standard_output(folder))
        return true;
    struct new_file summary = {0}, page = {0};
    bool existed = access(folder, F_OK) == 0, usable = open_files(&summary, &page, folder, 0666, error);
    new_file_discard(&summary);
    new_file_discard(&page);
    if (!existed)
        (void)rmdir(folder);
    return usable;
}

// `page` may be NULL.
static bool render(struct results *results, struct new_file *summary, struct new_file *page, struct error *error)
{
    struct sections sections = sections_build(results, FOR_REPORT);
    LOCAL_BUFFER(text);
    markdown_write(&sections, &text);
    return database_check(&results->database, error) && new_file_write(summary, &text, error) &&
           (!page || page_write(&sections, page, error)) && database_check(&results->database, error);
}

// The .dasm files cannot be replaced in one step, so the folder says meanwhile that it holds no whole report.
static bool withdraw_earlier(const char *summary, const char *page, mode_t mode, struct error *error)
{
    ON_LEAVING(new_file_discard) struct new_file notice = {0};
    LOCAL_BUFFER(text);
    buffer_text(&text, REPORT_MARK "\nThis report was not finished.\n");
    bool written = new_file_open(&notice, summary, mode, error) && new_file_write(&notice, &text, error) &&
                   new_file_commit(&notice, error);
    if (written)
        (void)unlink(page);
    return written;
}

bool report_write(struct results *results, const char *folder, struct error *error)
{
    ON_LEAVING(new_file_discard) struct new_file summary = {0};
    ON_LEAVING(new_file_discard) struct new_file page = {0};
    if (is_standard_output(folder))
        return output_paths_open(&results->paths, &summary, folder, 0666, error) &&
               render(results, &summary, NULL, error);
    mode_t mode = file_mode_in(results, folder, &results->arena);
    return open_files(&summary, &page, folder, mode, error) && render(results, &summary, &page, error) &&
           withdraw_earlier(summary.path, page.path, mode, error) && replace_dasm(results, folder, mode, error) &&
           new_file_commit(&page, error) && new_file_commit(&summary, error);
}
