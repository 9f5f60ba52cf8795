// Tells a report's files from the user's, and writes the .dasm files.
#include "diff/report/folder.h"

#include "diff/report/attachments.h"
#include "diff/report/dasm.h"
#include "support/file.h"
#include "support/text.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS "0123456789"

enum ownership {
    ABSENT,
    OURS,
    FOREIGN,
};

// A file of ours has the mark near its start.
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
        size_t digits = strspn(entry->d_name, DIGITS);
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

mode_t folder_file_mode(const struct results *results, const char *folder, struct arena *arena)
{
    const char *summary = arena_printf(arena, "%s/" SUMMARY_FILE, folder);
    struct dasm_visit visit = {NARROW_MODE, arena, .mode = results->paths.mode_of(summary)};
    narrow_mode(&visit.mode, summary);
    narrow_mode(&visit.mode, arena_printf(arena, "%s/" PAGE_FILE, folder));
    for (enum side_index side = BASE; side < SIDES; side++)
        visit_dasm(arena_printf(arena, "%s/%s", folder, side_name(side)), true, &visit);
    return visit.mode;
}

bool folder_make(const char *folder, mode_t file_mode, struct error *error)
{
    mode_t readers = file_mode & (S_IRUSR | S_IRGRP | S_IROTH);
    return make_folders(folder, file_mode | readers >> 2, error);
}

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

bool folder_check(const char *folder, struct error *error)
{
    struct arena arena = {0};
    const char *foreign = find_foreign(folder, &arena);
    if (foreign)
        fail(error, "a report would replace %s, which is not from an earlier one; move it or name another folder",
             foreign);
    arena_free(&arena);
    return !foreign;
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
        (void)unlink(path); // A later report would not know a part for its own.
    return false;
}

static bool write_dasm(struct results *results, size_t collection, enum side_index side, const char *folder,
                       mode_t mode, struct error *error)
{
    sqlite3_stmt *dasm =
        database_prepare(&results->database, "SELECT context, data FROM attachments WHERE collection = ? AND kind = ?");
    fields_bind(dasm, FIELDS(NUMBER("collection", collection), TEXT("kind", ATTACHMENT_DASM(side))));
    struct buffer path = {0}, text = {0};
    bool written = true;
    for (bool first = true; written && query_next(&results->database, dasm); first = false) {
        attachment_decompress(&text, column_bytes(dasm, 1));
        path.size = 0;
        buffer_printf(&path, "%s%u.dasm", folder, (unsigned)sqlite3_column_int64(dasm, 0));
        written = (text.size || fail(error, "the results are damaged: they lack %s", buffer_string(&path))) &&
                  (!first || folder_make(folder, mode, error)) && write_file(buffer_string(&path), mode, &text, error);
    }
    buffer_free(&path);
    buffer_free(&text);
    return written;
}

bool folder_replace_dasm(struct results *results, const char *folder, mode_t mode, struct error *error)
{
    struct arena arena = {0};
    bool written = true;
    for (enum side_index side = BASE; side < SIDES; side++) {
        const char *top = arena_printf(&arena, "%s/%s", folder, side_name(side));
        visit_dasm(top, true, &(struct dasm_visit){REMOVE, .arena = &arena});
        for (size_t i = 0; written && i < results->collections.count; i++)
            written =
                write_dasm(results, i, side,
                           arena_printf(&arena, "%s/%s", top, folder_of_collection(results, i, &arena)), mode, error);
    }
    arena_free(&arena);
    return written && database_check(&results->database, error);
}
