// Reads, hashes and atomically replaces files.
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK = 64 << 10,
};

// Appends CHUNK bytes, or fewer at the end of the file. Returns how many, or -1.
static ssize_t read_chunk(FILE *file, struct buffer *out)
{
    size_t got = fread(buffer_extend(out, CHUNK), 1, CHUNK, file);
    out->size -= CHUNK - got;
    return ferror(file) ? -1 : (ssize_t)got;
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_errno(error, "cannot read %s", path);
    size_t start = out->size;
    ssize_t got = 1;
    while (got > 0 && out->size - start <= limit)
        got = read_chunk(file, out);
    if (got < 0)
        fail_errno(error, "cannot read %s", path);
    else if (got > 0)
        fail(error, "%s is larger than the limit of %zu bytes", path, limit);
    (void)fclose(file);
    return got == 0;
}

bool file_read_text(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    return file_read(path, limit, out, error) &&
           (strlen(buffer_string(out)) == out->size || fail(error, "%s is not UTF-8 text; save it as UTF-8", path));
}

bool file_hash(const char *path, struct hash *hash, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_errno(error, "cannot read %s", path);
    struct buffer chunk = {0};
    ssize_t got;
    for (*hash = (struct hash){0}; (got = read_chunk(file, &chunk)) > 0; chunk.size = 0)
        *hash = hash_more(*hash, chunk.bytes, chunk.size);
    if (got < 0)
        fail_errno(error, "cannot read %s", path);
    buffer_free(&chunk);
    (void)fclose(file);
    return got == 0;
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

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk, (void)remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    (void)nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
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
    static unsigned serial;
    struct stat status;
    bool direct = strncmp(path, "/dev/", 5) == 0 && strncmp(path, "/dev/shm/", 9) != 0;
    direct |= stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    char *behind_links = direct ? NULL : realpath(path, NULL);
    *file = (struct new_file){.path = behind_links ? behind_links : copy_string(path)};
    if (direct) {
        file->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
        struct buffer name = {0};
        buffer_printf(&name, "%s.part-%d-%u", file->path, getpid(), serial++);
        file->temporary = buffer_string(&name);
        replace_temporary(NULL, file->temporary);
        (void)unlink(file->temporary); // Left by a killed process that had our number.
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

bool new_file_commit(struct new_file *file, struct error *error)
{
    bool done = close(file->descriptor) == 0 && (!file->temporary || rename(file->temporary, file->path) == 0);
    file->descriptor = -1;
    if (!done)
        fail_errno(error, "cannot write %s", file->path);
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
    if (!new_file_open(&file, path, 0666, error))
        return false;
    if (write_fully(file.descriptor, bytes, size))
        return new_file_commit(&file, error);
    fail_errno(error, "cannot write %s", path);
    new_file_discard(&file);
    return false;
}
