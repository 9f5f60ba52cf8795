// Decides whether a context's output depends on what must not matter, and on what.
#pragma once

#include "replay/determinism/orders.h"
#include "replay/determinism/variation.h"

// A `struct coverage`, on each row whose reference compile succeeded.
#define ATTACHMENT_COVERAGE "determinism coverage"
// What shows a finding, as lines of text; and the options that repeat it, each after a space.
#define ATTACHMENT_EVIDENCE "determinism evidence"
#define ATTACHMENT_REPEAT "determinism options"

struct coverage {
    uint64_t checked[CAUSE_COUNT], differing[CAUSE_COUNT];
    uint64_t moved_handles, pinned_handles;
};

// The row's base side is the reference, and its diff side the variation that differs, if any does. Its failure then
// names the cause and the seed.
void check_determinism(const struct worker_state *worker, uint64_t seed, const struct ordered_results *ordered,
                       struct row *row);
const char *cause_name(enum cause cause);
