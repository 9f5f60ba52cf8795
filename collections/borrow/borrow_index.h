// Borrowing: answers that a context lacks, taken from the other contexts of its recorded process. An answer depends
// only on the store, the context and the key. docs/architecture.md gives the rules.
#pragma once

#include "collections/store/writer.h"
#include "jitiface/context/marks.h"

#include <sys/uio.h>

struct borrow_index;

// Reads all of the process's packs. The store must outlive the result.
struct borrow_index *borrow_index_load(struct store *store, const struct process *process, struct error *error);

// The same in steps, for a caller that caches the index. A new index holds no answers until it is filled or adopts
// some.
struct borrow_index *borrow_index_new(struct store *store, const struct process *process, struct error *error);
bool borrow_index_fill(struct borrow_index *index, struct store *store, const struct process *process,
                       struct error *error);
// The hash of all that filling the index would read.
struct hash borrow_index_source_hash(const struct borrow_index *index, const struct store *store,
                                     const struct process *process);

enum {
    BORROW_INDEX_PARTS = 4,
};

// The memory of a filled index, in a form that only this build can read.
void borrow_index_parts(const struct borrow_index *index, struct iovec parts[BORROW_INDEX_PARTS]);
// Takes over the buffer that the parts lie in.
void borrow_index_adopt(struct borrow_index *index, struct buffer *memory,
                        const struct iovec parts[BORROW_INDEX_PARTS]);

size_t borrow_index_size(const struct borrow_index *index);
void borrow_index_free(struct borrow_index *index);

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

// Gives a new store the borrowable answers with which the kept contexts of a process borrow, and are refused, just as
// in the old one. Call it once for each process. The kept contexts need their placements too.
bool borrow_index_carry(struct store *store, const struct process *process, context_filter *is_kept, void *state,
                        struct store_writer *writer, struct error *error);
