// A worker's source of borrowed answers. It reads a process's packs only when a context of that process first misses.
#pragma once

#include "collections/lending.h"

// All zeroes is a new one.
struct lender {
    // Set these for the context in hand.
    struct store *store;
    const struct process *process;
    uint32_t index;
    struct arena *arena; // For the answers.

    uint32_t made_up; // How many of the answers were worked out. The caller may reset it.
    bool failed;      // A pack is damaged.
    struct error error;

    VECTOR(struct loaded_lending {
        const struct process *process;
        struct lending *lending;
    }) loaded;
};

// The `borrow` of `struct replay_options`. `lender` is a `struct lender`.
const struct entry *lender_borrow(void *lender, const struct context *context, struct key key);
void lender_free(struct lender *lender);
