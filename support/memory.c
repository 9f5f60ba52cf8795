// The one place that handles running out of memory.
#include "support/memory.h"

#include <stdio.h>
#include <unistd.h>

static void *checked(void *memory)
{
    if (!memory) {
        (void)fputs("replay: out of memory\n", stderr);
        _exit(255);
    }
    return memory;
}

void *allocate_zeroed(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

char *copy_string(const char *text)
{
    return checked(strdup(text));
}
