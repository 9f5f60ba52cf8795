// A thin layer over SQLite. The first failure is kept and later steps do nothing, so a caller checks once after many.
#pragma once

#include "support/error.h"
#include "support/memory.h"

#include <sqlite3.h>

struct database {
    sqlite3 *handle;
    const char *name; // For messages.
    bool failed;      // A reader that goes on after damage clears this.
    struct error error;
};

// Waits up to ten minutes for any other process's lock. Close it even where this fails.
bool database_open(struct database *database, const char *path, const char *name, int flags);
// Finalizes any statements, and rolls back any transaction.
void database_close(struct database *database);

// Returns whether all has gone well; if not, passes the failure on.
bool database_check(const struct database *database, struct error *error);

void database_run(struct database *database, const char *sql);
// NULL after a failure, which the other functions accept.
sqlite3_stmt *database_prepare(struct database *database, const char *sql);

// Resets the statement and binds its parameters, one for each letter: `i` an int64_t, `d` a double, `t` a string or
// NULL, `b` a pointer and a size_t. Strings and bytes are not copied.
void database_bind(struct database *database, sqlite3_stmt *statement, const char *types, ...);
// Whether there is another row.
bool database_step(struct database *database, sqlite3_stmt *statement);
// Runs a statement with these parameters as far as its first row. Gives the first column of that, or 0.
int64_t database_execute(struct database *database, const char *sql, const char *types, ...);
// The same without parameters.
int64_t database_number(struct database *database, const char *sql);

// Declares a statement that is finalized when it goes out of scope. Its database must still be open then.
#define LOCAL_STATEMENT(name) ON_LEAVING(statement_finalize) sqlite3_stmt *name
void statement_finalize(sqlite3_stmt **statement);

// Never NULL.
const char *column_text(sqlite3_stmt *statement, int column);
// Copies a blob of exactly that size, or else zeroes.
void column_copy(sqlite3_stmt *statement, int column, void *to, size_t size);
