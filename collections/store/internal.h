// What the files that read, check and salvage a store share.
#pragma once

#include "collections/store/schema.h"
#include "collections/store/store.h"

#define PROCESS_COLUMNS "id, identity, description, architecture, os, pid, jit_name, jit_hash, settings"
#define PACK_COLUMNS "id, process, first, count, hash"
#define CONTEXT_COLUMNS "id, process, name, tier, il_size, code_size, hash"
#define TOTALS_COLUMNS "contexts, packs, placements"

// Connects, and clears any earlier failure: see `store_file_connect`.
static inline struct database *database_of(struct store *store)
{
    return &store_file_connect(&store->file)->database;
}

// The statement's column 0 says whether the row passes the checksum of `columns`, which follow. `rest` ends the SQL.
sqlite3_stmt *select_checked(struct database *database, const char *columns, const char *rest);

// Empty where it cannot be decompressed.
const char *description_in_column(sqlite3_stmt *row, int column, struct buffer *text);
// Loads each distinct text once, however many stores hold it.
const struct interface *shared_interface(const char *text, struct error *error);
// These give a NULL interface, or process, where the row refers to one that is not there.
struct process process_in_row(struct store *store, sqlite3_stmt *row);
struct stored_pack pack_in_row(const struct store *store, sqlite3_stmt *row);

// Puts the store and the pack's contexts before the message.
bool fail_in_pack(const struct store *store, const struct stored_pack *stored, struct error *error);
// Whether every entry and context fits the description, as a pack must before it is encoded again.
bool pack_check(const struct pack *pack, const struct process *process, struct error *error);

// As `store_file_open`, for a private copy of a damaged store whose b-trees are rebuilt from their leaves. Fails for a
// file that seems to have a later format.
bool store_file_open_rebuilt(struct store_file *file, const char *path);
