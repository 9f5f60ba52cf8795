// How the rows of a store's small tables are read, for store.c and salvage.c.
#pragma once

#include "collections/store/store.h"

#define PROCESS_COLUMNS "id, identity, description, architecture, os, pid, jit_name, jit_hash, settings"
#define PACK_COLUMNS "id, process, first, count, hash"
#define CONTEXT_COLUMNS "id, process, name, tier, il_size, code_size, hash"
#define TOTALS_COLUMNS "contexts, packs, placements"

// The statement's column 0 says whether the row passes the checksum of `columns`. Those follow, and then `more`.
sqlite3_stmt *select_checked(struct database *database, const char *table, const char *columns, const char *more,
                             const char *clause);

// Empty where it cannot be decompressed. Free it.
char *description_in_column(sqlite3_stmt *row, int column);
// Loads each distinct text once, however many stores hold it.
const struct interface *shared_interface(const char *text, struct error *error);
// These give a NULL interface, or process, where the row refers to one that is not there.
struct process process_in_row(struct store *store, sqlite3_stmt *row);
struct stored_pack pack_in_row(const struct store *store, sqlite3_stmt *row);
