// Answers that a context lacks, from what the rest of its recorded process was told. docs/misses.md gives the rules.
// An answer depends only on the store, the context and the question.
#pragma once

#include "collections/store/writer.h"
#include "jitiface/context/marks.h"

#include <sys/uio.h>

struct lending;

// Reads all of the process's packs. The store must outlive the result.
struct lending *lending_load(struct store *store, const struct process *process, struct error *error);

// The same in steps, for a caller that keeps what was read. A new one holds no answers until it is filled or adopts.
struct lending *lending_new(struct store *store, const struct process *process, struct error *error);
bool lending_fill(struct lending *lending, struct store *store, const struct process *process, struct error *error);
// Of all that filling it would read.
struct hash lending_source_hash(const struct lending *lending, const struct store *store,
                                const struct process *process);

enum {
    LENDING_PARTS = 4,
};

// What a filled one holds, as memory that only this build can read.
void lending_parts(const struct lending *lending, struct iovec parts[LENDING_PARTS]);
// Takes over the buffer that the parts lie in.
void lending_adopt(struct lending *lending, struct buffer *memory, const struct iovec parts[LENDING_PARTS]);

size_t lending_size(const struct lending *lending);
void lending_free(struct lending *lending);

// Whether it is worth loading anything for this context.
bool context_can_borrow(const struct context *context);

struct loan {
    const struct entry *entry; // With the borrower's key; or NULL.
    bool made_up;              // It was worked out, not copied.
};

// `context` is the store's context number `index`, or an edited form of it that has the same handles.
struct loan lending_answer(const struct lending *lending, const struct context *context, uint32_t index, struct key key,
                           struct arena *arena);

typedef bool context_filter(void *state, uint32_t index);

// Gives a new store the spare entries with which the kept contexts of a process borrow, and are refused, just as they
// were in the old one. Call it once for each process. The kept contexts need their placements too.
bool lending_carry(struct store *store, const struct process *process, context_filter *is_kept, void *state,
                   struct store_writer *writer, struct error *error);
