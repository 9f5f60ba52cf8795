// Stands in for the runtime's heap in one compile, and notices what would corrupt the real one: a write past the end of
// a block, and an array that is freed twice or was never allocated.
#pragma once

#include "jitiface/context/marshal.h"

enum {
    GUARD_BYTES = 64,
};

// Set `arena`, and zero the rest.
struct heap {
    struct arena *arena;
    VECTOR(struct heap_block {
        const uint8_t *bytes;
        uint64_t size;
        uint64_t guard_size;
        const char *allocator;   // The call that gave it.
        const char *released_by; // The call that freed it or took it over; or NULL.
    }) blocks;
    const char *misuse; // The first; or NULL.
};

// Makes a guard of the `guard_size` bytes that follow the block.
void heap_guard(struct heap *heap, const char *allocator, uint8_t *bytes, uint64_t size, uint64_t guard_size);
// Answers allocateArray or allocGCInfo, with zeroed memory.
void *heap_allocate(struct heap *heap, const struct call *call);
// Notes the arrays that a notification frees, or hands over for the runtime to free.
void heap_release(struct heap *heap, const struct call *call);
// What the JIT has done wrong; or NULL.
const char *heap_damage(const struct heap *heap);

// Answers a call of allocMem. The writable memory is zeroed, and in the heap. The executable addresses are never
// mapped, and both sides of a diff get the same ones, so equal code is equal bytes.
void layout_blocks(const struct context *context, uint64_t rebase, void *arguments, struct heap *heap);
