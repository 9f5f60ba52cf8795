// The one place that handles running out of memory.
#include "support/memory.h"

#include <stdio.h>
#include <unistd.h>

void (*on_out_of_memory)(void);

static void *checked(void *memory)
{
    if (!memory) {
        if (on_out_of_memory)
            on_out_of_memory();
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
