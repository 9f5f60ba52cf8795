// Each write opens its file afresh: the program may close or reuse any descriptor that we kept.
#include "collections/spool/writer.h"

#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <unistd.h>

// A `number` below 0 is left out.
static char *path_of(const struct spool_writer *spool, long number, const char *kind)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", spool->folder, hash_text(spool->process.identity).digits);
    if (number >= 0)
        buffer_printf(&path, ".%ld", number);
    buffer_printf(&path, ".%s", kind);
    return buffer_string(&path);
}

static int open_to_append(struct spool_writer *spool, long number, const char *kind)
{
    char *path = path_of(spool, number, kind);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0 && errno == ENOENT)
        __atomic_store_n(&spool->gone, true, __ATOMIC_RELAXED);
    free(path);
    return file;
}

void spool_writer_init(struct spool_writer *spool, const char *folder, struct spooled_process process)
{
    *spool = (struct spool_writer){.lock = PTHREAD_MUTEX_INITIALIZER, .folder = folder, .process = process};
    spool->process.magic = SPOOL_MAGIC;
    spool->process.pid = (uint32_t)getpid();
    spool->gone = getrandom(&spool->process.identity, sizeof spool->process.identity, 0) < 0;
}

void spool_write_process(struct spool_writer *spool, const char *jit_path, const struct settings *settings)
{
    struct buffer content = {0};
    buffer_append(&content, &spool->process, sizeof spool->process);
    buffer_append(&content, jit_path, strlen(jit_path) + 1);
    settings_write(settings, &content);
    char *path = path_of(spool, -1, "process");
    struct new_file file;
    struct error error;
    if (!new_file_open(&file, path, 0600, &error) || !new_file_write(&file, &content, &error) ||
        !new_file_commit(&file, &error))
        spool_count_loss(spool);
    new_file_discard(&file);
    free(path);
    buffer_free(&content);
}

bool spool_open_journal(struct spool_writer *spool, struct journal *journal)
{
    return journal_open(journal, path_of(spool, __atomic_fetch_add(&spool->journals, 1, __ATOMIC_RELAXED), "journal"));
}

void spool_write_context(struct spool_writer *spool, struct spooled_context context, struct journal *journal)
{
    context.magic = SPOOL_MAGIC;
    context.size = (uint32_t)journal->header->size;
    struct iovec parts[] = {{&context, sizeof context}, {journal->header + 1, context.size}};
    size_t size = sizeof context + context.size;

    pthread_mutex_lock(&spool->lock);
    int file = open_to_append(spool, spool->segment, "contexts");
    bool whole = file >= 0 && writev(file, parts, COUNT_OF(parts)) == (ssize_t)size;
    if (whole)
        spool->segment_bytes += size;
    // Nothing may follow a part of a context.
    if (file >= 0 &&
        ((!whole && ftruncate(file, (off_t)spool->segment_bytes) != 0) || spool->segment_bytes > SEGMENT_BYTES)) {
        spool->segment++;
        spool->segment_bytes = 0;
    }
    pthread_mutex_unlock(&spool->lock);

    if (file >= 0)
        (void)close(file);
    journal->header->size = 0;
    if (!whole)
        spool_count_loss(spool);
}

void spool_count_loss(struct spool_writer *spool)
{
    pthread_mutex_lock(&spool->lock);
    int file = open_to_append(spool, -1, "lost");
    if (file >= 0) {
        (void)!ftruncate(file, (off_t)++spool->lost);
        (void)close(file);
    }
    pthread_mutex_unlock(&spool->lock);
}
