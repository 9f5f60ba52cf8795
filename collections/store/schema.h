// The tables of a store, and the checksums of their rows. docs/formats.md explains them.
#pragma once

#include "support/database.h"

enum {
    STORE_APPLICATION_ID = 0x52504c59, // "RPLY"
    STORE_FORMAT = 1,
    STORE_TABLES = 7,
    STORE_PAGE_BYTES = 4096,
    STORE_PAGE_COUNT_OFFSET = 28, // In SQLite's header.
};

extern const char store_schema[];

// Lets SQL on this connection call `checksum(value, ...)`, which gives a signed 32-bit number. Every table's last
// small column holds that of the columns before it.
void schema_add_checksum(struct database *database);

// As `database_check`, for statements on a store's tables.
bool schema_check_reads(const struct database *database, struct error *error);
// Whether the file is a store in a format that this build reads. Says what else it seems to be.
bool schema_check(struct database *database, struct error *error);
// Whether the path leads to a plain file that calls itself a store, intact or not.
bool is_store(const char *path);
// Whether losing the file might lose a store. Damage can leave no sign of what it was, so this is true of any plain
// file that is neither text nor a results file, or cannot be read.
bool may_be_store(const char *path);
// Whether the file begins as an SQLite database does. If not, says what it seems to be.
bool schema_check_file(const char *path, struct error *error);
