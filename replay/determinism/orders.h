// Compiles each selected pack twice on a new JIT: in a seeded order, and in its reverse. So of any two contexts of a
// pack, each comes first once, and the seed repeats the result whatever the number of workers.
#pragma once

#include "replay/engine/pass.h"

enum {
    ORDER_COUNT = 2,
};

// Of all contexts, as `pass_compile` gives them.
struct orders {
    struct side_result **results[ORDER_COUNT];
};

// Of one context.
struct ordered_results {
    uint32_t first, last; // The contexts that were compiled together.
    struct side_result items[ORDER_COUNT];
};

// In the parent. The results are in the selection's arena.
bool compile_in_orders(struct engine *engine, uint64_t seed, struct orders *orders, struct error *error);
struct ordered_results orders_of(const struct orders *orders, struct engine *engine, struct task task);
