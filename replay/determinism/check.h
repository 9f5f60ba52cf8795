// Decides whether a context's output depends on what must not matter, and on what.
#pragma once

#include "replay/determinism/variation.h"
#include "replay/engine/pass.h"

// Each selected pack is compiled twice on a new JIT: in a seeded order, and in its reverse. So of any two contexts of a
// pack, each comes first once, and the seed repeats the result whatever the number of workers.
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

// Each row whose reference compile succeeded has one as its ATTACHMENT_COVERAGE.
struct coverage {
    uint64_t checked[CAUSE_COUNT], differing[CAUSE_COUNT];
    uint64_t moved_handles, pinned_handles;
};

// The row's base side is the reference, and its diff side the variation that differs, if any does. Its failure then
// names the cause and the seed.
void check_determinism(const struct worker_state *worker, uint64_t seed, const struct ordered_results *ordered,
                       struct row *row);
const char *cause_name(enum cause cause);
const char *cause_meaning(enum cause cause);
