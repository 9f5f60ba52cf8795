// Takes snapshots of files. Each is a memfd, which forked processes inherit and open through /proc.
#include "support/snapshot.h"

#include "support/file.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 30,
    MAX_MEMFD_NAME = 249,
};

static VECTOR(struct snapshot {
    const char *path;
    const char *copy; // A path that opens it.
    struct stat status;
}) snapshots;

static const char *without_dot(const char *path)
{
    return starts_with(path, "./") ? path + strlen("./") : path;
}

static const struct snapshot *find(const char *path)
{
    return vector_find(snapshot, &snapshots, strcmp(snapshot->path, without_dot(path)) == 0);
}

// A file in memory counts towards `ulimit -f` too, and writing past that raises a signal.
static bool is_within_size_limit(int file)
{
    struct stat status;
    struct rlimit limit;
    if (fstat(file, &status) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)status.st_size < limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

int copy_to_memory(const char *from, const char *path, struct error *error)
{
    const char *name = strlen(file_name(path)) <= MAX_MEMFD_NAME ? file_name(path) : "copy";
    int file = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK), copy = file < 0 ? -1 : memfd_create(name, MFD_CLOEXEC);
    ssize_t sent = copy < 0 || !is_within_size_limit(file) ? -1 : 1;
    while (sent > 0)
        sent = sendfile(copy, file, NULL, CHUNK_BYTES);
    if (sent < 0) {
        fail_errno(error, "cannot make a private copy of %s", path);
        (void)close(copy);
    }
    (void)close(file);
    return sent < 0 ? -1 : copy;
}

bool snapshot_take(const char *path, struct error *error)
{
    struct stat status;
    if (find(path))
        return true;
    if (stat(path, &status) != 0)
        return fail_errno(error, "cannot read %s", path);
    // Where no copy can be made, the file's own descriptor still outlasts its being renamed over or removed.
    int copy = copy_to_memory(path, path, &(struct error){""});
    if (copy < 0 && (copy = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0)
        return fail_errno(error, "cannot read %s", path);
    struct buffer name = {0};
    buffer_printf(&name, "/proc/self/fd/%d", copy);
    vector_push(&snapshots, (struct snapshot){copy_string(without_dot(path)), buffer_string(&name), status});
    return true;
}

const char *snapshot_path(const char *path)
{
    const struct snapshot *snapshot = find(path);
    return snapshot ? snapshot->copy : path;
}

bool snapshot_is_current(const char *path)
{
    const struct snapshot *snapshot = find(path);
    struct stat now;
    return snapshot && stat(path, &now) == 0 && now.st_ino == snapshot->status.st_ino &&
           same_bytes(&now.st_ctim, &snapshot->status.st_ctim, sizeof now.st_ctim);
}
