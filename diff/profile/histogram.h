// A sparse histogram: counts by key, and then gives the sum over any range of keys. All zeroes is an empty one.
#pragma once

#include "support/map.h"
#include "support/memory.h"

struct histogram {
    struct map counts;
    VECTOR(struct map_cell) sums; // In order of key; a value is the sum of the counts up to and including its key.
};

void histogram_add(struct histogram *histogram, uint64_t key);
// Ends the counting.
void histogram_close(struct histogram *histogram);
// The sum of the counts of all lower keys, in a closed histogram.
uint64_t histogram_below(const struct histogram *histogram, uint64_t key);
void histogram_free(struct histogram *histogram);
