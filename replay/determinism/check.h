// Decides whether a context's output depends on what must not matter, and on what.
#pragma once

#include "replay/determinism/orders.h"
#include "replay/determinism/variation.h"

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
