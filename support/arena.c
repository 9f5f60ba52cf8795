// Bump allocation from a list of chunks, newest first.
#include "support/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    ALIGNMENT = 16,
    FIRST_CHUNK = 32 << 10,
    LARGEST_KEPT_CHUNK = 4 << 20,
};

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    uint8_t bytes[];
};

static void use_chunk(struct arena *arena, struct arena_chunk *chunk)
{
    arena->chunks = chunk;
    arena->next = chunk->bytes;
    arena->end = chunk->bytes + chunk->size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
}

static void *take(struct arena *arena, size_t size)
{
    size_t rounded = align_up(MAX(size, 1), ALIGNMENT);
    if (!arena->chunks || rounded > (size_t)(arena->end - arena->next)) {
        size_t usual = arena->chunks ? MIN(2 * arena->chunks->size, LARGEST_KEPT_CHUNK) : FIRST_CHUNK;
        struct arena_chunk *chunk = reallocate(NULL, 1, sizeof *chunk + MAX(usual, rounded));
        chunk->older = arena->chunks;
        chunk->size = MAX(usual, rounded);
        use_chunk(arena, chunk);
    }
    void *memory = arena->next;
    arena->next += rounded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX)
        total = PTRDIFF_MAX / 2; // Runs out of memory.
    return memset(take(arena, total), 0, total);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = take(arena, size + 1);
    copy_bytes(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = take(arena, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

char *arena_take(struct arena *arena, struct buffer *text)
{
    char *copy = arena_string(arena, buffer_string(text));
    buffer_free(text);
    return copy;
}

void *arena_grow(struct arena *arena, const void *items, size_t *capacity, size_t size)
{
    size_t old_size = *capacity * size;
    *capacity = 2 * *capacity + 16;
    void *grown = take(arena, *capacity * size);
    copy_bytes(grown, items, old_size);
    return grown;
}

void arena_reset(struct arena *arena)
{
    struct arena_chunk *kept = arena->chunks;
    if (!kept || kept->size > LARGEST_KEPT_CHUNK) {
        arena_free(arena);
        return;
    }
    arena->chunks = kept->older;
    arena_free(arena);
    kept->older = NULL;
    use_chunk(arena, kept);
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *older = arena->chunks->older;
        free(arena->chunks);
        arena->chunks = older;
    }
    *arena = (struct arena){0};
}
