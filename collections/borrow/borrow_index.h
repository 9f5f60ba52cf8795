// Answers that a context lacks, from what the rest of its recorded process was told. docs/architecture.md gives the
// rules. An answer depends only on the store, the context and the question.
#pragma once

#include "collections/store/writer.h"
#include "jitiface/context/marks.h"

#include <sys/uio.h>

struct borrow_index;

// Reads all of the process's packs. The store must outlive the result.
struct borrow_index *borrow_index_load(struct store *store, const struct process *process, struct error *error);

// The same in steps, for a caller that keeps what was read. A new one holds no answers until it is filled or adopts.
struct borrow_index *borrow_index_new(struct store *store, const struct process *process, struct error *error);
bool borrow_index_fill(struct borrow_index *lending, struct store *store, const struct process *process,
                       struct error *error);
// Of all that filling it would read.
struct hash borrow_index_source_hash(const struct borrow_index *lending, const struct store *store,
                                     const struct process *process);

enum {
    BORROW_INDEX_PARTS = 4,
};

// What a filled one holds, as memory that only this build can read.
void borrow_index_parts(const struct borrow_index *lending, struct iovec parts[BORROW_INDEX_PARTS]);
// Takes over the buffer that the parts lie in.
void borrow_index_adopt(struct borrow_index *lending, struct buffer *memory,
                        const struct iovec parts[BORROW_INDEX_PARTS]);

size_t borrow_index_size(const struct borrow_index *lending);
void borrow_index_free(struct borrow_index *lending);

// Whether it is worth loading anything for this context.
bool context_can_borrow(const struct context *context);

struct borrowed_answer {
    const struct entry *entry; // With the borrower's key; or NULL.
    bool made_up;              // It was worked out, not copied.
};

// `context` is the store's context number `index`, or an edited form of it that has the same handles.
struct borrowed_answer borrow_index_answer(const struct borrow_index *lending, const struct context *context,
                                           uint32_t index, struct key key, struct arena *arena);

typedef bool context_filter(void *state, uint32_t index);

// Gives a new store the spare entries with which the kept contexts of a process borrow, and are refused, just as they
// were in the old one. Call it once for each process. The kept contexts need their placements too.
bool borrow_index_carry(struct store *store, const struct process *process, context_filter *is_kept, void *state,
                        struct store_writer *writer, struct error *error);
