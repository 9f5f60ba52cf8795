// Counts by key, and then the sum over any range of keys. All zeroes is an empty tally.
#pragma once

#include "support/map.h"
#include "support/memory.h"

struct tally {
    struct map counts;
    VECTOR(struct map_cell) sums; // In order of key; a value is the sum of the counts up to and including its key.
};

void tally_add(struct tally *tally, uint64_t key);
// Ends the counting.
void tally_close(struct tally *tally);
// The sum of the counts of all lower keys, in a closed tally.
uint64_t tally_below(const struct tally *tally, uint64_t key);
void tally_free(struct tally *tally);
