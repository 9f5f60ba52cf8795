// Creates and recognizes stores.
#include "collections/store/internal.h"

#include "support/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SQLITE_HEADER_BYTES = 100,
    APPLICATION_ID_OFFSET = 68,
    SNIFFED_BYTES = 16 * STORE_PAGE_BYTES, // Any intact page of a store's small tables has a zero byte.
};

const char store_schema[] =
    "PRAGMA page_size = 4096; PRAGMA application_id = 0x52504c59; PRAGMA user_version = 1;"
    "CREATE TABLE totals(contexts INTEGER, packs INTEGER, placements INTEGER, checksum INTEGER);"
    "INSERT INTO totals VALUES (0, 0, 0, checksum(0, 0, 0));"
    "CREATE TABLE descriptions(id INTEGER PRIMARY KEY, guid TEXT, release TEXT, hash BLOB, checksum INTEGER, text "
    "BLOB);"
    "CREATE TABLE processes(id INTEGER PRIMARY KEY, identity BLOB, description INTEGER, architecture TEXT, os TEXT,"
    " pid INTEGER, jit_name TEXT, jit_hash BLOB, settings TEXT, checksum INTEGER);"
    "CREATE TABLE packs(id INTEGER PRIMARY KEY, process INTEGER, first INTEGER, count INTEGER, hash BLOB, checksum "
    "INTEGER);"
    "CREATE TABLE pack_data(id INTEGER PRIMARY KEY, data BLOB);"
    "CREATE TABLE contexts(id INTEGER PRIMARY KEY, process INTEGER, name TEXT, tier TEXT, il_size INTEGER,"
    " code_size INTEGER, hash BLOB, checksum INTEGER);"
    "CREATE TABLE placements(id INTEGER PRIMARY KEY, process INTEGER, data BLOB, checksum INTEGER);";

static void checksum(sqlite3_context *call, int count, sqlite3_value **values)
{
    struct hash hash = {0};
    for (int i = 0; i < count; i++) {
        int type = sqlite3_value_type(values[i]);
        int64_t number = type == SQLITE_INTEGER ? sqlite3_value_int64(values[i]) : 0;
        const void *bytes = type == SQLITE_INTEGER ? &number : sqlite3_value_blob(values[i]);
        hash.high += (uint64_t)type;
        hash = hash_more(hash, bytes, type == SQLITE_INTEGER ? sizeof number : (size_t)sqlite3_value_bytes(values[i]));
    }
    sqlite3_result_int(call, (int32_t)hash.low);
}

void schema_add_checksum(struct database *database)
{
    if (database->failed)
        return;
    sqlite3_create_function(database->handle, "checksum", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, checksum, NULL,
                            NULL);
    // A store has no SQL of its own to run, and a damaged page is refused before its cells are followed.
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    database_run(database, "PRAGMA cell_size_check = ON");
}

// Reads the first bytes of a plain file. Returns how many, which is 0 for anything else, or -1 if it is unreadable.
static ssize_t read_start(const char *path, void *start, size_t size)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return 0;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return -1;
    ssize_t got = read(file, start, size);
    (void)close(file);
    return got;
}

static bool has_application_id(const char *start, ssize_t size, const char id[4])
{
    return size >= APPLICATION_ID_OFFSET + 4 && memcmp(start + APPLICATION_ID_OFFSET, id, 4) == 0;
}

bool is_store(const char *path)
{
    char start[SQLITE_HEADER_BYTES];
    return has_application_id(start, read_start(path, start, sizeof start), "RPLY");
}

bool may_be_store(const char *path)
{
    static const char first_table[] = "CREATE TABLE totals(contexts INTEGER, packs INTEGER,";
    char start[SNIFFED_BYTES];
    ssize_t size = read_start(path, start, sizeof start);
    if (size <= 0)
        return size < 0;
    if (has_application_id(start, size, "RPLR")) // That of a results file, unless damage made it so.
        return memmem(start, MIN((size_t)size, STORE_PAGE_BYTES), first_table, strlen(first_table)) != NULL;
    return memchr(start, '\0', (size_t)size) != NULL;
}

bool schema_check_file(const char *path, struct error *error)
{
    static const char sqlite_magic[] = "SQLite format 3";
    char start[sizeof sqlite_magic] = "";
    ON_LEAVING(close_file) FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(start, 1, sizeof start, file) : 0;
    if (!file || ferror(file))
        return fail_errno(error, "cannot read %s", path);
    if (memcmp(start, sqlite_magic, sizeof start) == 0)
        return true;
    if (size > 2 && (memcmp(start, "mc", 2) == 0 || ends_with(path, ".mch") || ends_with(path, ".mc")))
        return fail(error,
                    "%s is a SuperPMI collection, which replay cannot read; record its program again with "
                    "`replay record -o NEW.db -- COMMAND`",
                    path);
    return fail(error, "%s is not a collection: %s", path,
                size ? "it is not an SQLite file, or its header is damaged" : "it is empty");
}

// SQLite reports damage to its schema as an error in our statement.
bool schema_check_reads(const struct database *database, struct error *error)
{
    return database_check(database, error) ||
           (sqlite3_errcode(database->handle) == SQLITE_ERROR && fail_within(error, "%s is damaged", database->name));
}

bool schema_check(struct database *database, struct error *error)
{
    int64_t application = database_number(database, "PRAGMA application_id");
    int64_t format = database_number(database, "PRAGMA user_version");
    if (!schema_check_reads(database, error))
        return false;
    if (application != STORE_APPLICATION_ID)
        return fail(error, "%s is not a collection: it is some other SQLite file, or its header is damaged",
                    database->name);
    return format == STORE_FORMAT ||
           fail(error,
                "%s has store format %lld, and this replay reads format %d; it needs a newer replay, or is damaged",
                database->name, (long long)format, STORE_FORMAT);
}
