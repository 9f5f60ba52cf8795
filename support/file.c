// Reads, hashes and atomically replaces files, and works out their modes.
#include "support/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    CHUNK = 64 << 10,
    OWNER_ONLY = 0600,
    EVERYONE = 0666,
};

void close_file(FILE **file)
{
    if (*file)
        (void)fclose(*file);
}

// Appends CHUNK bytes, or fewer at the end of the file. Returns how many, or -1.
static ssize_t read_chunk(FILE *file, struct buffer *out)
{
    size_t got = fread(buffer_extend(out, CHUNK), 1, CHUNK, file);
    out->size -= CHUNK - got;
    return ferror(file) ? -1 : (ssize_t)got;
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    ON_LEAVING(close_file) FILE *file = fopen(path, "rbe");
    ssize_t got = file ? 1 : -1;
    for (size_t start = out->size; got > 0 && out->size - start <= limit;)
        got = read_chunk(file, out);
    if (got < 0)
        return fail_errno(error, "cannot read %s", path);
    return got == 0 || fail(error, "%s is larger than the limit of %zu bytes", path, limit);
}

bool file_read_text(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    return file_read(path, limit, out, error) &&
           (strlen(buffer_string(out)) == out->size || fail(error, "%s is not UTF-8 text; save it as UTF-8", path));
}

bool file_hash(const char *path, struct hash *hash, struct error *error)
{
    ON_LEAVING(close_file) FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_errno(error, "cannot read %s", path);
    LOCAL_BUFFER(chunk);
    ssize_t got;
    for (*hash = (struct hash){0}; (got = read_chunk(file, &chunk)) > 0; chunk.size = 0)
        *hash = hash_more(*hash, chunk.bytes, chunk.size);
    return got == 0 || fail_errno(error, "cannot read %s", path);
}

bool write_fully(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool make_folders(const char *path, mode_t mode, struct error *error)
{
    char *parents = copy_string(path);
    for (char *slash = strchr(parents, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(parents, mode); // A failure shows in the last step.
        *slash = '/';
    }
    free(parents);
    struct stat status;
    return mkdir(path, mode) == 0 || (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           fail_errno(error, "cannot create the folder %s", path);
}

word_list folder_names(const char *path, struct arena *arena)
{
    word_list names = {0};
    struct dirent **items = NULL;
    int count = scandir(path, &items, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        arena_push(arena, &names, arena_string(arena, items[i]->d_name));
        free(items[i]);
    }
    free((void *)items);
    return names;
}

static int remove_one(const char *path, UNUSED const struct stat *status, UNUSED int type, UNUSED struct FTW *walk)
{
    (void)remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    (void)nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

struct file_access file_access_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct file_access){OWNER_ONLY, NO_GROUP};
    if (getxattr(path, "system.posix_acl_access", NULL, 0) > 0)
        return (struct file_access){status.st_mode & EVERYONE, NO_GROUP};
    return (struct file_access){status.st_mode & EVERYONE, status.st_gid};
}

struct file_access file_access_within(struct file_access access, struct file_access limit)
{
    if (limit.group == NO_GROUP) { // Its access control list may exclude any user.
        limit.mode &= S_IRWXU;
    } else if (limit.group != access.group) { // A user may be in one of the groups and not in the other.
        mode_t both = limit.mode >> 3 & limit.mode & S_IRWXO;
        limit.mode = (limit.mode & S_IRWXU) | both << 3 | both;
    }
    return (struct file_access){access.mode & limit.mode, access.group};
}

// The nearest folder above the path may give a new file its group (setgid), or a default access control list.
static gid_t group_of_new_file(const char *path)
{
    char *parents = realpath(path, NULL), *slash;
    parents = parents ? parents : copy_string(path);
    const char *folder;
    struct stat status = {0};
    do {
        slash = strrchr(parents, '/');
        if (slash)
            *slash = '\0';
        folder = !slash ? "." : *parents ? parents : "/";
    } while (stat(folder, &status) != 0 && slash);
    bool has_list = getxattr(folder, "system.posix_acl_default", NULL, 0) > 0;
    free(parents);
    if (has_list)
        return NO_GROUP;
    return status.st_mode & S_ISGID ? status.st_gid : getegid();
}

mode_t mode_for_new_file(const char *path, struct file_access limit)
{
    return file_access_within((struct file_access){EVERYONE, group_of_new_file(path)}, limit).mode;
}

bool is_stream(const char *path)
{
    struct stat status;
    return (strncmp(path, "/dev/", 5) == 0 && strncmp(path, "/dev/shm/", 9) != 0) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static const char *temporaries[16];

static void replace_temporary(const char *old, const char *new)
{
    for (size_t i = 0; i < COUNT_OF(temporaries); i++)
        if (__sync_bool_compare_and_swap(&temporaries[i], old, new))
            return;
}

void new_files_remove(void)
{
    for (size_t i = 0; i < COUNT_OF(temporaries); i++)
        if (temporaries[i])
            (void)unlink(temporaries[i]);
}

bool new_file_open(struct new_file *file, const char *path, mode_t mode, struct error *error)
{
    return new_file_open_if(file, path, mode, NULL, error);
}

bool new_file_open_if(struct new_file *file, const char *path, mode_t mode, replace_check *may_replace,
                      struct error *error)
{
    static unsigned serial;
    *file = (struct new_file){0};
    if (may_replace && !may_replace(path, error))
        return false;
    bool direct = is_stream(path);
    char *behind_links = direct ? NULL : realpath(path, NULL);
    *file = (struct new_file){.path = behind_links ? behind_links : copy_string(path), .may_replace = may_replace};
    // Until the commit its owner must be able to open it again, as SQLite does.
    if (behind_links)
        mode &= OWNER_ONLY | mode_for_new_file(path, file_access_of(path));
    if (direct) {
        file->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
        struct buffer name = {0};
        buffer_printf(&name, "%s.part-%d-%u", file->path, getpid(), serial++);
        file->temporary = buffer_string(&name);
        replace_temporary(NULL, file->temporary);
        (void)unlink(file->temporary); // Left by a killed process that had our PID.
        file->descriptor = open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    }
    if (file->descriptor >= 0)
        return true;
    fail_errno(error, "cannot write %s", path);
    new_file_discard(file);
    return false;
}

bool new_file_write(struct new_file *file, struct buffer *content, struct error *error)
{
    size_t size = content->size;
    content->size = 0;
    return write_fully(file->descriptor, content->bytes, size) || fail_errno(error, "cannot write %s", file->path);
}

// A file may have appeared at the path since the opening, or changed its mode.
static bool take_name(const struct new_file *file, struct error *error)
{
    if (renameat2(AT_FDCWD, file->temporary, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0)
        return true;
    if (file->may_replace && !file->may_replace(file->path, error))
        return false;
    // Some file systems refuse the flag above though nothing is there, and some have no modes to change.
    if (access(file->path, F_OK) == 0)
        (void)chmod(file->temporary,
                    file_access_within(file_access_of(file->temporary), file_access_of(file->path)).mode);
    return rename(file->temporary, file->path) == 0 || fail_errno(error, "cannot write %s", file->path);
}

bool new_file_commit(struct new_file *file, struct error *error)
{
    bool done = (close(file->descriptor) == 0 || fail_errno(error, "cannot write %s", file->path)) &&
                (!file->temporary || take_name(file, error));
    file->descriptor = -1;
    new_file_discard(file);
    return done;
}

void new_file_discard(struct new_file *file)
{
    if (file->path && file->descriptor >= 0)
        (void)close(file->descriptor);
    if (file->temporary) {
        (void)unlink(file->temporary);
        replace_temporary(file->temporary, NULL);
    }
    free(file->path);
    free(file->temporary);
    *file = (struct new_file){0};
}

bool file_replace(const char *path, const void *bytes, size_t size, struct error *error)
{
    struct new_file file;
    if (!new_file_open(&file, path, EVERYONE, error))
        return false;
    if (write_fully(file.descriptor, bytes, size))
        return new_file_commit(&file, error);
    fail_errno(error, "cannot write %s", path);
    new_file_discard(&file);
    return false;
}
