// Writes the spool's files. Each write opens its file afresh, since the program may close or reuse any descriptor.
#include "collections/spool/writer.h"

#include "support/clock.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <unistd.h>

// A `number` below 0 is left out.
static const char *path_of(const struct spool_writer *spool, long number, const char *kind, char path[PATH_MAX])
{
    char infix[32] = "";
    if (number >= 0)
        (void)snprintf(infix, sizeof infix, ".%ld", number);
    (void)snprintf(path, PATH_MAX, "%s/%s%s.%s", spool->folder, hash_text(spool->process.identity).digits, infix, kind);
    return path;
}

// A write that is cut short tells no cause, so the rest is tried too.
static bool write_parts(int file, const struct iovec parts[2])
{
    ssize_t written = writev(file, parts, 2);
    size_t done = (size_t)MAX(written, 0), first = MIN(done, parts[0].iov_len);
    return write_fully(file, (char *)parts[0].iov_base + first, parts[0].iov_len - first) &&
           write_fully(file, (char *)parts[1].iov_base + (done - first), parts[1].iov_len - (done - first));
}

// Puts the parts at `offset`, the end of the file. Nothing may follow a piece of them, so a failure cuts it off.
static bool append(const char *path, size_t offset, const struct iovec parts[2])
{
    if (offset + parts[0].iov_len + parts[1].iov_len > file_size_limit()) {
        errno = EFBIG;
        return false;
    }
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool whole = lseek(file, (off_t)offset, SEEK_SET) >= 0 && write_parts(file, parts);
    int cause = errno;
    if (!whole)
        (void)!ftruncate(file, (off_t)offset);
    (void)close(file);
    errno = cause;
    return whole;
}

void spool_writer_begin(struct spool_writer *spool)
{
    spool->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    spool->process_written = false;
    spool->segment = spool->journals = 0;
    spool->segment_bytes = 0;
    spool->process.magic = SPOOL_MAGIC;
    spool->process.pid = (uint32_t)getpid();
    // Where a sandbox refuses random numbers, this much still sets the process apart.
    uint64_t seed[] = {spool->process.pid, clock_microseconds(), (uint64_t)spool, 0, 0};
    (void)!getrandom(seed + 3, 2 * sizeof *seed, GRND_NONBLOCK);
    spool->process.identity = hash_bytes(seed, sizeof seed);
}

static bool ensure_process_file(struct spool_writer *spool)
{
    if (spool->process_written)
        return true;
    char temporary[PATH_MAX], path[PATH_MAX];
    struct iovec parts[] = {{&spool->process, sizeof spool->process},
                            {spool->process_text.bytes, spool->process_text.size}};
    spool->process_written = append(path_of(spool, -1, "part-0", temporary), 0, parts) &&
                             rename(temporary, path_of(spool, -1, "process", path)) == 0;
    return spool->process_written;
}

bool spool_write_process(struct spool_writer *spool, const char *jit_path, const struct settings *settings)
{
    struct buffer text = {0};
    buffer_append(&text, jit_path, strlen(jit_path) + 1);
    settings_write(settings, &text);
    pthread_mutex_lock(&spool->lock);
    buffer_free(&spool->process_text);
    spool->process_text = text;
    spool->process_written = false;
    bool written = ensure_process_file(spool);
    pthread_mutex_unlock(&spool->lock);
    return written;
}

bool spool_open_journal(struct spool_writer *spool, struct journal *journal)
{
    pthread_mutex_lock(&spool->lock);
    bool known = ensure_process_file(spool);
    unsigned number = spool->journals++;
    pthread_mutex_unlock(&spool->lock);
    char path[PATH_MAX];
    return known && journal_open(journal, path_of(spool, number, "journal", path));
}

bool spool_write_context(struct spool_writer *spool, struct spooled_context context, const struct journal *journal)
{
    // The process may end during the write. The journal then has the whole context.
    context.magic = 0;
    context.size = journal->header->size;
    context.float_control = journal->header->float_control;
    *journal->header = context;
    __atomic_store_n(&journal->header->magic, SPOOL_MAGIC, __ATOMIC_RELEASE);
    struct iovec parts[] = {{journal->header, sizeof context}, {journal->header + 1, context.size}};
    size_t size = sizeof context + context.size, limit = file_size_limit();
    char path[PATH_MAX];

    pthread_mutex_lock(&spool->lock);
    if (spool->segment_bytes && spool->segment_bytes + size > MIN(SEGMENT_BYTES, limit)) {
        spool->segment++;
        spool->segment_bytes = 0;
    }
    bool written = ensure_process_file(spool) &&
                   append(path_of(spool, spool->segment, "contexts", path), spool->segment_bytes, parts);
    spool->segment_bytes += written ? size : 0;
    pthread_mutex_unlock(&spool->lock);

    __atomic_add_fetch(&spool->status->spooled, written, __ATOMIC_RELAXED);
    return written;
}
