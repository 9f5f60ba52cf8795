// Finds the context whose compile marked a method as a bad inlinee.
#pragma once

#include "collections/store/store.h"

// All zeroes is a new one. It reads a process's packs only as far as it must.
struct markers {
    struct map contexts;   // Their numbers, by the hash of a process and a method.
    struct map packs_read; // For each process, how many of its store's packs have been passed.
    const struct stored_pack *stored;
    struct pack pack; // The decoded form of that.
};

// Sets `index` to the number of the first such context of the process, or to 0 where the store has none.
bool markers_find(struct markers *markers, struct store *store, const struct process *process, uint64_t method,
                  uint32_t *index, struct error *error);
// The context lasts until the next call of either function. NULL where its pack is damaged.
const struct context *markers_read(struct markers *markers, struct store *store, uint32_t index, struct error *error);
void markers_free(struct markers *markers);
