// A stream of bytes from one process to another through shared memory. What is written outlives the writer, and costs
// it no system call.
#pragma once

#include "support/buffer.h"

enum {
    RING_BYTES = 1 << 20,
};

struct ring {
    _Alignas(64) uint64_t written;
    _Alignas(64) uint64_t taken;
    uint8_t bytes[RING_BYTES];
};

// Writes as much as fits, and returns how much that was.
static inline size_t ring_write(struct ring *ring, const uint8_t *bytes, size_t size)
{
    size_t at = ring->written % RING_BYTES, used = ring->written - __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE);
    size = MIN(size, MIN(RING_BYTES - used, RING_BYTES - at));
    copy_bytes(ring->bytes + at, bytes, size);
    __atomic_store_n(&ring->written, ring->written + size, __ATOMIC_RELEASE);
    return size;
}

static inline void ring_drain(struct ring *ring, struct buffer *out)
{
    uint64_t written = __atomic_load_n(&ring->written, __ATOMIC_ACQUIRE);
    while (ring->taken != written && written - ring->taken <= RING_BYTES) {
        size_t at = ring->taken % RING_BYTES, size = MIN(written - ring->taken, RING_BYTES - at);
        buffer_append(out, ring->bytes + at, size);
        __atomic_store_n(&ring->taken, ring->taken + size, __ATOMIC_RELEASE);
    }
}
