// A worker's source of borrowed answers. It reads a process's packs only when a context of that process first misses.
#pragma once

#include "collections/borrow/borrow_index.h"
#include "support/process/pool.h"

// All zeroes is a new one.
struct borrow_cache {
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
        struct borrow_index *lending;
    }) loaded;
};

// The `borrow` of `struct replay_options`. `lender` is a `struct borrow_cache`.
const struct entry *borrow_cache_borrow(void *lender, const struct context *context, struct key key);
// Reads the process's packs unless that has been done. NULL where one is damaged.
const struct borrow_index *borrow_cache_load(struct borrow_cache *lender);
void borrow_cache_free(struct borrow_cache *lender);
