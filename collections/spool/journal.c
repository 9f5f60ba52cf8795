// Maps and grows a journal's file. It is mapped again at twice the size, so it takes address space in proportion to its
// context. No descriptor stays open in the recorded program.
#include "collections/spool/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    FIRST_BYTES = 256 << 10,
    LARGEST_KEPT_VIEW = 2 << 20,
};

size_t file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
}

static bool add_view(struct journal *journal, size_t needed)
{
    size_t size = MIN(MIN(MAX(2 * needed, FIRST_BYTES), MAX_CONTEXT_BYTES), file_size_limit());
    if (size < needed || journal->view_count == MAX_JOURNAL_VIEWS) {
        errno = needed > MAX_CONTEXT_BYTES ? E2BIG : EFBIG;
        return false;
    }
    int file = open(journal->path, O_RDWR | O_CREAT * !journal->view_count | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    int cause;
    while ((cause = posix_fallocate(file, 0, (off_t)size)) == EINTR)
        continue;
    void *start = cause ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    cause = cause ? cause : errno;
    (void)close(file);
    errno = cause;
    if (start == MAP_FAILED)
        return false;
    journal->views[journal->view_count++] = (struct journal_view){start, size};
    journal->header = start;
    return true;
}

bool journal_open(struct journal *journal, const char *path)
{
    *journal = (struct journal){.path = strdup(path)};
    if (journal->path && add_view(journal, sizeof *journal->header))
        return true;
    int cause = errno;
    (void)unlink(path);
    free(journal->path);
    errno = cause;
    return false;
}

struct entry *journal_reserve(struct journal *journal, size_t size)
{
    size_t used = sizeof *journal->header + journal->header->size;
    if (used + size > journal->views[journal->view_count - 1].size && !add_view(journal, used + size))
        return NULL;
    return (struct entry *)((char *)journal->header + used);
}

void journal_clear(struct journal *journal)
{
    __atomic_store_n(&journal->header->size, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&journal->header->magic, 0, __ATOMIC_RELEASE);
    unsigned kept = journal->view_count - 1;
    while (kept && journal->views[kept].size > LARGEST_KEPT_VIEW)
        kept--;
    for (unsigned i = 0; i < journal->view_count; i++)
        if (i != kept)
            (void)munmap(journal->views[i].start, journal->views[i].size);
    journal->views[0] = journal->views[kept];
    journal->view_count = 1;
    journal->header = journal->views[0].start;
}
