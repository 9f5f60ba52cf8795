// Heap allocation that never returns NULL, and growable arrays. Running out of memory ends the process.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> // MIN, MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define NEVER_NULL __attribute__((returns_nonnull))
#define UNUSED __attribute__((unused))
// Calls the function with the variable's address when that goes out of scope, also by an exception.
#define ON_LEAVING(function) __attribute__((cleanup(function)))

// -1, 0 or 1, as qsort wants.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// For a list of the form X(CONSTANT, "name", ...): its enum's constants, and its array of names.
#define AS_CONSTANT(constant, ...) constant,
#define AS_NAME(constant, name, ...) name,

// If set, this is called before the process is ended, and may jump out instead of returning.
extern void (*on_out_of_memory)(void);

NEVER_NULL void *allocate_zeroed(size_t count, size_t size);
NEVER_NULL void *reallocate(void *memory, size_t count, size_t size);
NEVER_NULL char *copy_string(const char *text);
// Zeroed memory that stays shared with forked children.
NEVER_NULL void *allocate_shared(size_t size);
void free_shared(void *memory, size_t size);

static inline void *as_pointer(uint64_t word)
{
    return (void *)word; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t as_word(const void *pointer)
{
    return (uint64_t)pointer;
}

// `alignment` is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

// memcpy and memcmp, but defined for a NULL pointer with a size of 0.
static inline void copy_bytes(void *to, const void *from, size_t size)
{
    if (size)
        memcpy(to, from, size);
}

static inline bool same_bytes(const void *a, const void *b, size_t size)
{
    return size == 0 || memcmp(a, b, size) == 0;
}

// A growable array on the heap. All zeroes is an empty one.
#define VECTOR(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }

// Makes room for `more` items after the last.
#define vector_reserve(vector, more) \
    ((void)((vector)->count + (more) > (vector)->capacity && \
            ((vector)->capacity = MAX(2 * (vector)->capacity + 8, (vector)->count + (more)), \
             (vector)->items = \
                 reallocate((vector)->items, (vector)->capacity, sizeof(__typeof__(*(vector)->items))))))

#define vector_push(vector, ...) (vector_reserve(vector, 1), (void)((vector)->items[(vector)->count++] = (__VA_ARGS__)))

#define vector_free(vector) (free((vector)->items), (void)memset((vector), 0, sizeof *(vector)))

// qsort must not be given NULL, even for no items.
#define vector_sort(vector, compare) \
    ((vector)->count ? qsort((void *)(vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare) \
                     : (void)0)

// Loops with `item` pointing at each item of anything that has `items` and `count`.
#define vector_each(item, vector) \
    for (__typeof__(*(vector)->items) *item = (vector)->items; item && item < (vector)->items + (vector)->count; item++)

// A pointer to the first item that meets the condition, in which `item` points at it; or NULL.
#define vector_find(item, vector, condition) \
    ({ \
        __typeof__(*(vector)->items) *first_match = NULL; \
        vector_each (item, vector) { \
            if (condition) { \
                first_match = item; \
                break; \
            } \
        } \
        first_match; \
    })
