// Borrowing: answers that a context lacks, taken from the other contexts of its recorded process. An answer depends
// only on the store, the context and the key. docs/architecture.md gives the rules.
#pragma once

#include "collections/store/writer.h"
#include "jitiface/context/marks.h"

// Holds the indexes of recorded processes, in memory and in the cache folder. All zeroes is a new one.
struct borrow_cache {
    bool only_in_memory;
    VECTOR(struct borrow_index) indexes;
};

// Reads all of the process's packs the first time. NULL where one is damaged. The index lasts until the next call.
const struct borrow_index *borrow_cache_get(struct borrow_cache *cache, struct store *store,
                                            const struct process *process, struct error *error);
void borrow_cache_free(struct borrow_cache *cache);

// Whether it is worth loading anything for this context.
bool context_can_borrow(const struct context *context);

struct borrowed_answer {
    const struct entry *entry; // With the borrower's key; or NULL.
    bool made_up;              // It was worked out, not copied.
};

// `context` is the store's context of that number, or an edited form of it that has the same handles.
struct borrowed_answer borrow_index_answer(const struct borrow_index *index, const struct context *context,
                                           uint32_t context_number, struct key key, struct arena *arena);

typedef bool context_filter(void *state, uint32_t index);

// Writes the answers of a process's dropped contexts to a new store, so that the kept ones can borrow there exactly
// what they could in the old one. Call it once for each process. The kept contexts need their placements too.
bool borrow_index_carry(struct store *store, const struct process *process, context_filter *is_kept, void *state,
                        struct store_writer *writer, struct error *error);
