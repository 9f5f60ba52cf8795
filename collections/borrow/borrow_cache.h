// A worker's source of borrowed answers. It reads a process's packs only when a context of that process first misses.
#pragma once

#include "collections/borrow/borrow_index.h"
#include "support/process/pool.h"

// All zeroes is a new one.
struct lender {
    // Set these for the context in hand.
    struct store *store;
    const struct process *process;
    uint32_t index;
    struct arena *arena;   // For the answers.
    struct worker *worker; // Or NULL.
    struct error *error;

    // Of the compile in hand. The caller resets them.
    uint32_t made_up; // How many of the answers were worked out.
    bool failed;      // A pack is damaged.

    VECTOR(struct loaded_lending {
        const struct process *process;
        struct lending *lending;
    }) loaded;
};

// The `borrow` of `struct replay_options`. `lender` is a `struct lender`.
const struct entry *lender_borrow(void *lender, const struct context *context, struct key key);
// Reads the process's packs unless that has been done. NULL where one is damaged.
const struct lending *lender_load(struct lender *lender);
void lender_free(struct lender *lender);
