// What the files of this folder share: a store's schema, its SQLite connections, and the reading of its rows.
#pragma once

#include "collections/store/store.h"
#include "support/database.h"

enum {
    STORE_APPLICATION_ID = 0x52504c59, // "RPLY"
    STORE_FORMAT = 1,
    STORE_TABLES = 7,
    STORE_PAGE_BYTES = 4096,
    STORE_PAGE_COUNT_OFFSET = 28, // In SQLite's header.
};

// The SQL that creates the tables. docs/formats.md explains them.
extern const char store_schema[];

// Lets SQL on this connection call `checksum(value, ...)`, which gives a signed 32-bit number. Every table's last
// small column holds that of the columns before it.
void schema_add_checksum(struct database *database);

// As `database_check`, for statements on a store's tables.
bool schema_check_reads(const struct database *database, struct error *error);
// Whether the file is a store in a format that this build reads. Says what else it seems to be.
bool schema_check(struct database *database, struct error *error);
// Whether the file begins as an SQLite database does. If not, says what it seems to be.
bool schema_check_file(const char *path, struct error *error);

// To a store that is being read. A process keeps only a few open, and none across `fork`.
struct connection {
    struct database database;
    sqlite3_stmt *select_data, *select_row; // NULL until the store prepares them.
    uint64_t file_number, last_use;
};

// Close it even where this fails.
bool store_file_open(struct store_file *file, const char *path, struct error *error);
void store_file_close(struct store_file *file);
// Whether something has written into the file since it was opened.
bool store_file_has_changed(const struct store_file *file);

// The connection lasts until a fork, or until two other files have been connected to. Its database has failed only if
// it could not be opened: an earlier failure to read is forgotten, since damage to one part leaves the rest readable.
struct connection *store_file_connect(struct store_file *file);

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
