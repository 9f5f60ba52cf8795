// An arena hands out memory that is all released at once. All zeroes is an empty one.
#pragma once

#include "support/buffer.h"

struct arena {
    struct arena_chunk *chunks;
    uint8_t *next, *end;
};

// Zeroed, and aligned to 16 bytes.
NEVER_NULL void *arena_allocate(struct arena *arena, size_t count, size_t size);
#define arena_new(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

// The copy is followed by a zero byte, so it also makes a string of a piece of text.
NEVER_NULL void *arena_copy(struct arena *arena, const void *bytes, size_t size);
NEVER_NULL char *arena_string(struct arena *arena, const char *text);
PRINTF_LIKE(2) NEVER_NULL char *arena_printf(struct arena *arena, const char *format, ...);
// Frees the buffer, and returns a copy of its text.
NEVER_NULL char *arena_take(struct arena *arena, struct buffer *text);

// Releases everything but keeps some memory for the next use.
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
// Declares an empty one that is freed when it goes out of scope.
#define LOCAL_ARENA(name) ON_LEAVING(arena_free) struct arena name = {0}

// `vector_push` for a VECTOR whose items live in an arena.
#define arena_push(arena, vector, ...) \
    ((void)((vector)->count == (vector)->capacity && \
            ((vector)->items = \
                 arena_grow(arena, (vector)->items, &(vector)->capacity, sizeof(__typeof__(*(vector)->items))))), \
     (void)((vector)->items[(vector)->count++] = (__VA_ARGS__)))
NEVER_NULL void *arena_grow(struct arena *arena, const void *items, size_t *capacity, size_t size);
