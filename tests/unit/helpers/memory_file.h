// Lets a test pass bytes to a function that reads a file.
#pragma once

#include "support/file.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// The path of a file with these bytes, until the next call.
static inline const char *memory_file(const void *bytes, size_t size)
{
    static char path[32];
    static int file = -1;
    if (file >= 0)
        (void)close(file);
    file = memfd_create("input", MFD_CLOEXEC);
    if (file < 0 || !write_fully(file, bytes, size))
        abort();
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}
