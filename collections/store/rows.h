// What store.c shares with salvage.c: how the rows of the small tables are read.
#pragma once

#include "collections/store/store.h"

#define PROCESS_COLUMNS "id, identity, description, architecture, os, pid, jit_name, jit_hash, settings"
#define PACK_COLUMNS "id, process, first, count, hash"
#define TOTALS_COLUMNS "contexts, packs, placements"

enum {
    MAX_DAMAGE_NOTES = 20,
};

// The statement's column 0 says whether the row passes the checksum of `columns`. Those follow, and then `more`.
sqlite3_stmt *select_checked(struct store *store, const char *table, const char *columns, const char *more,
                             const char *clause);

// Empty where it cannot be decompressed. Free it.
char *description_in_column(sqlite3_stmt *row, int column);
// These give a NULL interface, or process, where the row refers to one that is not there.
struct process process_in_row(struct store *store, sqlite3_stmt *row);
struct stored_pack pack_in_row(const struct store *store, sqlite3_stmt *row);

bool prepare_reads(struct store *store, struct error *error);
