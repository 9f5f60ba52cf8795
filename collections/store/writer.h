// Writes a collection. Nothing shows until the commit, and then all of it does.
#pragma once

#include "collections/store/store.h"
#include "support/file.h"

// Adds to the store, which is created if it is not there. Other writers wait.
struct store_writer *store_writer_append(const char *path, struct error *error);
// Starts a new store, which replaces whatever is at the path. The check, if not NULL, must pass now and at the commit.
struct store_writer *store_writer_replace(const char *path, replace_check *may_replace, struct error *error);

// Adds a well-formed context unless the store has one with the same hash, and gives its index either way. Adding each
// process's contexts together makes the store smaller. The process must last until the commit.
bool store_writer_add(struct store_writer *writer, const struct context *context, uint32_t *index, struct error *error);
// Keeps a few answers of a process for borrowing, though no context in the store holds them. They go into one pack.
bool store_writer_add_borrowable(struct store_writer *writer, const struct process *process,
                                 const struct entry *const *entries, uint32_t count, struct error *error);
bool store_writer_place(struct store_writer *writer, const struct process *process, struct placement placement,
                        struct error *error);
// Adds another store's pack without decoding it, and gives the index of each of its contexts. Returns false, and adds
// nothing, where only part of it is new. A failure to write shows in the next call that takes an error.
bool store_writer_copy_pack(struct store_writer *writer, const struct stored_pack *stored, const struct buffer *data,
                            const struct context_row *rows, uint32_t *indices);
// Writes the pending pack and placements. The processes that were passed in so far may then be freed.
void store_writer_flush(struct store_writer *writer);

// Whether the context of that index, which may be 0 for none, came from this process and not from an equal one in
// another.
bool store_writer_has_from(const struct store_writer *writer, uint32_t index, const struct process *process);
// How many contexts the store has with those added so far.
uint32_t store_writer_count(const struct store_writer *writer);

// Both free the writer. Abandoning NULL does nothing.
bool store_writer_commit(struct store_writer *writer, struct error *error);
void store_writer_abandon(struct store_writer *writer);
