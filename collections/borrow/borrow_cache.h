// Keeps the borrow indexes of recorded processes in memory and in the cache folder. A process's packs are read only
// when one of its contexts first misses.
#pragma once

#include "collections/borrow/borrow_index.h"

// All zeroes is a new one.
struct borrow_cache {
    bool only_in_memory;
    VECTOR(struct cached_index {
        const struct process *process;
        struct borrow_index *index;
    }) indexes;
};

// NULL where a pack is damaged. The index lasts until the next call.
const struct borrow_index *borrow_cache_get(struct borrow_cache *cache, struct store *store,
                                            const struct process *process, struct error *error);
void borrow_cache_free(struct borrow_cache *cache);
