// Content hashes: XXH3, 128 bits.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash {
    uint64_t low, high;
};

struct hash_text {
    char digits[33];
};

struct hash hash_bytes(const void *bytes, size_t size);
// Continues the hash `before` with these bytes.
struct hash hash_more(struct hash before, const void *bytes, size_t size);
struct hash_text hash_text(struct hash hash);

static inline bool hash_equal(struct hash a, struct hash b)
{
    return a.low == b.low && a.high == b.high;
}

// Folds one word into a quick 64-bit hash.
static inline uint64_t hash_word(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ hash >> 29;
}
