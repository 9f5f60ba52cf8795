// Checked allocation. This is the one place that handles running out of memory.
#include "support/memory.h"

#include <stdio.h>
#include <sys/mman.h>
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

void *allocate_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return checked(memory == MAP_FAILED ? NULL : memory);
}

void free_shared(void *memory, size_t size)
{
    if (memory)
        (void)munmap(memory, size);
}
