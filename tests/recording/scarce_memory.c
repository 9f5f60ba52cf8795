// Preloaded, this fails calls of reallocarray, which the recorder uses and the runtime does not. With FAIL_ALWAYS it
// fails them all. With FAIL_EVERY=N it fails every Nth, once the recorder has reserved disk for its first compile.
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>

static volatile bool compiling;

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int posix_fallocate(int file, off_t offset, off_t size)
{
    compiling = true;
    return fallocate(file, 0, offset, size) == 0 ? 0 : errno;
}

void *reallocarray(void *memory, size_t count, size_t size)
{
    static long calls;
    const char *every = compiling ? getenv("FAIL_EVERY") : NULL;
    if (!getenv("FAIL_ALWAYS") && (!every || __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED) % strtol(every, NULL, 10)))
        return realloc(memory, count * size);
    errno = ENOMEM;
    return NULL;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
