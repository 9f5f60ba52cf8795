// SQLite connections to the stores that are being read. A process keeps only a few open, and none across `fork`.
#pragma once

#include "support/database.h"

#include <sys/stat.h>

// Where a store's bytes are. A reader goes on with the file that it opened, even if that is replaced or deleted.
struct store_file {
    const char *path;
    uint64_t number; // Finds its connection. 0 until it has had one.
    struct stat status;
    void *mapping; // Of the file's first page, which keeps the inode alive and needs no descriptor; or of all of it.
    size_t mapping_size;
    bool is_in_memory; // The mapping holds all of the database, and the path is not used.
};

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
