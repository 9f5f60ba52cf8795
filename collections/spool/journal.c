// The whole limit is mapped at once, and the file grows beneath it. No descriptor stays open in the recorded program.
#include "collections/spool/journal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    FIRST_BYTES = 256 << 10,
};

static bool reserve_disk(struct journal *journal, int file, size_t size)
{
    struct rlimit limit; // Past this, the kernel would end the program.
    bool reserved = file >= 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur &&
                    posix_fallocate(file, 0, (off_t)size) == 0;
    journal->reserved = reserved ? size : journal->reserved;
    return reserved;
}

bool journal_open(struct journal *journal, char *path)
{
    *journal = (struct journal){.path = path};
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    void *mapped = reserve_disk(journal, file, FIRST_BYTES)
                       ? mmap(NULL, MAX_CONTEXT_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    if (file >= 0)
        (void)close(file);
    if (mapped == MAP_FAILED) {
        (void)unlink(path);
        free(path);
        return false;
    }
    journal->header = mapped;
    return true;
}

struct entry *journal_reserve(struct journal *journal, size_t size)
{
    size_t used = sizeof *journal->header + journal->header->size;
    if (used + size > journal->reserved && used + size <= MAX_CONTEXT_BYTES) {
        int file = open(journal->path, O_RDWR | O_CLOEXEC);
        reserve_disk(journal, file, MIN(2 * (used + size), MAX_CONTEXT_BYTES));
        if (file >= 0)
            (void)close(file);
    }
    return used + size <= journal->reserved ? (struct entry *)((char *)journal->header + used) : NULL;
}
