// A general diff algorithm: matches the items of two sequences of keys, in order.
#pragma once

#include "support/arena.h"

#define NO_MATCH UINT32_MAX

struct key_pair {
    const uint64_t *base, *diff;
};

// For each base item, the index of its diff item or NO_MATCH. Each level of keys matches only what the earlier ones
// left. The first level's match is a longest one where the sequences differ in up to 256 items, and a good one
// otherwise. The time is close to linear whatever the input.
uint32_t *match_sequences(const struct key_pair *levels, size_t level_count, uint32_t base_count, uint32_t diff_count,
                          struct arena *arena);
