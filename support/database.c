// SQLite calls with a sticky error.
#include "support/database.h"

#include <stdarg.h>

enum {
    LOCK_WAIT_MILLISECONDS = 10 * 60 * 1000,
};

static bool note(struct database *database, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    int kind = code & 0xff, cause = database->handle ? sqlite3_system_errno(database->handle) : 0;
    bool from_system = (kind == SQLITE_CANTOPEN || kind == SQLITE_IOERR) && cause;
    bool damaged = kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB;
    if (!database->failed)
        fail(&database->error, "%s%s: %s%s%s", database->name, damaged ? " is damaged" : "",
             sqlite3_errmsg(database->handle), from_system ? ": " : "", from_system ? strerror(cause) : "");
    database->failed = true;
    return false;
}

bool database_open(struct database *database, const char *path, const char *name, int flags)
{
    *database = (struct database){.name = name};
    // SQLite gives names such as ":memory:" and "file:x" a special meaning. Only "", a temporary file, keeps it.
    char *plain_path = sqlite3_mprintf("%s%s", *path && *path != '/' ? "./" : "", path);
    note(database, sqlite3_open_v2(plain_path, &database->handle, flags | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_free(plain_path);
    if (!database->failed) {
        sqlite3_busy_timeout(database->handle, LOCK_WAIT_MILLISECONDS);
        sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    }
    return !database->failed;
}

void database_close(struct database *database)
{
    for (sqlite3_stmt *statement; database->handle && (statement = sqlite3_next_stmt(database->handle, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(database->handle);
    database->handle = NULL;
}

bool database_check(const struct database *database, struct error *error)
{
    if (database->failed)
        *error = database->error;
    return !database->failed;
}

void database_run(struct database *database, const char *sql)
{
    if (!database->failed)
        note(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

sqlite3_stmt *database_prepare(struct database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!database->failed)
        note(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL));
    return statement;
}

static void bind_all(struct database *database, sqlite3_stmt *statement, const char *types, va_list arguments)
{
    sqlite3_reset(statement);
    for (int i = 1; *types && !database->failed; types++, i++) {
        if (*types == 'i') {
            note(database, sqlite3_bind_int64(statement, i, va_arg(arguments, int64_t)));
        } else if (*types == 'd') {
            note(database, sqlite3_bind_double(statement, i, va_arg(arguments, double)));
        } else if (*types == 't') {
            note(database, sqlite3_bind_text(statement, i, va_arg(arguments, const char *), -1, SQLITE_STATIC));
        } else {
            const void *bytes = va_arg(arguments, const void *);
            note(database, sqlite3_bind_blob64(statement, i, bytes, va_arg(arguments, size_t), SQLITE_STATIC));
        }
    }
}

void database_bind(struct database *database, sqlite3_stmt *statement, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    bind_all(database, statement, types, arguments);
    va_end(arguments);
}

bool database_step(struct database *database, sqlite3_stmt *statement)
{
    if (database->failed)
        return false;
    int code = sqlite3_step(statement);
    return note(database, code) && code == SQLITE_ROW;
}

int64_t database_execute(struct database *database, const char *sql, const char *types, ...)
{
    LOCAL_STATEMENT(statement) = database_prepare(database, sql);
    va_list arguments;
    va_start(arguments, types);
    bind_all(database, statement, types, arguments);
    va_end(arguments);
    return database_step(database, statement) ? sqlite3_column_int64(statement, 0) : 0;
}

int64_t database_number(struct database *database, const char *sql)
{
    return database_execute(database, sql, "");
}

void statement_finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

const char *column_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? text : "";
}

void column_copy(sqlite3_stmt *statement, int column, void *to, size_t size)
{
    const void *bytes = sqlite3_column_blob(statement, column);
    if (bytes && (size_t)sqlite3_column_bytes(statement, column) == size)
        memcpy(to, bytes, size);
    else
        memset(to, 0, size);
}
