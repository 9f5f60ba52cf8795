// Compiles each batch twice on a fresh JIT: in a seeded order, and in its reverse. So of any two contexts of a batch,
// each comes first once, and the seed repeats the result whatever the number of workers.
#pragma once

#include "replay/run/run.h"

enum {
    ORDER_COUNT = 2,
};

struct ordered_results {
    struct side_result items[ORDER_COUNT];
};

// In the parent, before any compile. Gives the results by batch and item, in the selection's arena; or NULL.
struct ordered_results **compile_in_orders(struct run *run, uint64_t seed, struct error *error);
