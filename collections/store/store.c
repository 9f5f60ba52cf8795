// Opening reads all the small tables and checks that they agree, so that a row that has vanished is noticed too.
#include "collections/store/store.h"

#include "collections/store/schema.h"

#include <zstd.h>

static bool damaged(const struct store *store, const char *what, struct error *error)
{
    return fail(error, "%s is damaged: %s", store->path, what);
}

// Each of these statements begins with whether the row is intact, and then its id.
typedef bool row_reader(struct store *store, sqlite3_stmt *row, struct error *error);

static bool read_table(struct store *store, const char *table, const char *columns, const char *more, row_reader *read,
                       struct error *error)
{
    const char *sql = arena_printf(&store->arena, "SELECT checksum = checksum(%s), %s%s FROM %s ORDER BY rowid",
                                   columns, columns, more, table);
    sqlite3_stmt *row = database_prepare(&store->database, sql);
    bool read_all = row || (database_check(&store->database, error), damaged(store, error->message, error));
    while (read_all && database_step(&store->database, row))
        read_all = (sqlite3_column_int(row, 0) ||
                    fail(error, "%s is damaged: a row of its %s fails its checksum", store->path, table)) &&
                   read(store, row, error);
    sqlite3_finalize(row);
    return read_all && database_check(&store->database, error);
}

static bool read_description(struct store *store, sqlite3_stmt *row, struct error *error)
{
    struct hash hash;
    column_copy(row, 4, &hash, sizeof hash);
    const void *data = sqlite3_column_blob(row, 5);
    char *text = allocate_zeroed(MAX_DESCRIPTION_BYTES + 1, 1);
    size_t size = ZSTD_decompress(text, MAX_DESCRIPTION_BYTES, data, (size_t)sqlite3_column_bytes(row, 5));
    bool intact = !ZSTD_isError(size) && hash_equal(hash, hash_bytes(text, size)) &&
                  sqlite3_column_int64(row, 1) == (int64_t)store->interfaces.count + 1;
    struct interface *interface = intact ? interface_load(text, error) : NULL;
    free(text);
    if (!interface)
        return intact ? fail_within(error, "%s holds a description that this replay cannot use", store->path)
                      : damaged(store, "a description fails its checksum", error);
    vector_push(&store->interfaces, interface);
    return true;
}

static bool read_process(struct store *store, sqlite3_stmt *row, struct error *error)
{
    uint64_t description = (uint64_t)sqlite3_column_int64(row, 3) - 1;
    if (sqlite3_column_int64(row, 1) != (int64_t)store->processes.count + 1 || description >= store->interfaces.count)
        return damaged(store, "a process or a description is missing", error);
    struct process process = {.interface = store->interfaces.items[description],
                              .target.architecture = architecture_named(column_text(row, 4)),
                              .pid = (uint32_t)sqlite3_column_int64(row, 6),
                              .jit_name = arena_string(&store->arena, column_text(row, 7))};
    for (enum target_os os = 0; os < TARGET_OS_COUNT; os++)
        process.target.os = strcmp(column_text(row, 5), target_os_name(os)) == 0 ? os : process.target.os;
    column_copy(row, 2, &process.identity, sizeof process.identity);
    column_copy(row, 8, &process.jit_hash, sizeof process.jit_hash);
    settings_read(&process.settings, column_text(row, 9), &store->arena);
    vector_push(&store->processes, process);
    return true;
}

static const struct process *process_in(const struct store *store, sqlite3_stmt *row, int column)
{
    uint64_t index = (uint64_t)sqlite3_column_int64(row, column) - 1;
    return index < store->processes.count ? &store->processes.items[index] : NULL;
}

static bool read_pack_row(struct store *store, sqlite3_stmt *row, struct error *error)
{
    struct stored_pack pack = {sqlite3_column_int64(row, 1), process_in(store, row, 2),
                               (uint32_t)sqlite3_column_int64(row, 3), .count = (uint32_t)sqlite3_column_int64(row, 4)};
    column_copy(row, 5, &pack.hash, sizeof pack.hash);
    if (!pack.process || pack.first != store->context_count + 1 || pack.count > MAX_PACK_CONTEXTS)
        return damaged(store, "a pack or a process is missing", error);
    store->context_count += pack.count;
    vector_push(&store->packs, pack);
    return true;
}

static bool read_totals(struct store *store, sqlite3_stmt *row, struct error *error)
{
    store->placement_rows = sqlite3_column_int64(row, 3);
    return (sqlite3_column_int64(row, 1) == store->context_count &&
            sqlite3_column_int64(row, 2) == (int64_t)store->packs.count) ||
           damaged(store, "its last packs are missing", error);
}

// A writer that was killed leaves a journal, and only a connection that may write can roll it back.
static void recover(const char *path)
{
    struct database database;
    if (database_open(&database, path, path, SQLITE_OPEN_READWRITE))
        database_number(&database, "PRAGMA user_version");
    database_close(&database);
}

bool store_open(struct store *store, const char *path, struct error *error)
{
    *store = (struct store){.path = path, .placement_rows = -1};
    struct database *database = &store->database;
    if (!schema_check_file(path, error))
        return false;
    database_open(database, path, path, SQLITE_OPEN_READONLY);
    database_number(database, "PRAGMA user_version");
    if (sqlite3_extended_errcode(database->handle) == SQLITE_READONLY_ROLLBACK) {
        database->failed = false;
        recover(path);
    }
    schema_add_checksum(database);
    database_run(database, "BEGIN");
    if (!schema_check(database, error) ||
        !read_table(store, "descriptions", "id, guid, release, hash", ", text", read_description, error) ||
        !read_table(store, "processes",
                    "id, identity, description, architecture, os, pid, jit_name, jit_hash, settings", "", read_process,
                    error) ||
        !read_table(store, "packs", "id, process, first, count, hash", "", read_pack_row, error) ||
        !read_table(store, "totals", "contexts, packs, placements", "", read_totals, error))
        return false;
    database_run(database, "COMMIT");
    store->select_data = database_prepare(database, "SELECT data FROM pack_data WHERE id = ?");
    store->select_row =
        database_prepare(database, "SELECT checksum = checksum(id, process, name, tier, il_size, code_size, hash),"
                                   " process, name, tier, il_size, code_size, hash FROM contexts WHERE id = ?");
    if (!database_check(database, error))
        return damaged(store, error->message, error);
    return store->placement_rows >= 0 || damaged(store, "its totals are missing", error);
}

void store_close(struct store *store)
{
    database_close(&store->database);
    vector_each (interface, &store->interfaces)
        interface_free(*interface);
    vector_free(&store->interfaces);
    vector_free(&store->processes);
    vector_free(&store->packs);
    arena_free(&store->arena);
}

const struct stored_pack *store_pack_of(const struct store *store, uint32_t index)
{
    size_t low = 0, high = store->packs.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct stored_pack *pack = &store->packs.items[middle];
        if (pack->first + pack->count <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return &store->packs.items[low];
}

bool store_read_pack(struct store *store, const struct stored_pack *stored, struct pack *pack, struct error *error)
{
    sqlite3_stmt *row = store->select_data;
    database_bind(&store->database, row, "i", stored->id);
    bool found = database_step(&store->database, row);
    const void *data = found ? sqlite3_column_blob(row, 0) : NULL;
    size_t size = found ? (size_t)sqlite3_column_bytes(row, 0) : 0;
    bool read = database_check(&store->database, error) &&
                (hash_equal(hash_bytes(data, size), stored->hash) || fail(error, "its data fails its checksum")) &&
                pack_decode(pack, stored->process, data, size, error) &&
                (pack->contexts.count == stored->count || fail(error, "it holds another number of contexts"));
    sqlite3_reset(row);
    return read || fail_within(error, "%s is damaged: the pack of contexts %u-%u", store->path, stored->first,
                               stored->first + stored->count - 1);
}

bool store_read_row(struct store *store, uint32_t index, struct context_row *row, struct arena *arena,
                    struct error *error)
{
    sqlite3_stmt *found = store->select_row;
    database_bind(&store->database, found, "i", (int64_t)index);
    bool intact = database_step(&store->database, found) && sqlite3_column_int(found, 0) && process_in(store, found, 1);
    if (intact) {
        *row =
            (struct context_row){process_in(store, found, 1), arena_string(arena, column_text(found, 2)),
                                 arena_string(arena, column_text(found, 3)), (uint32_t)sqlite3_column_int64(found, 4),
                                 .code_size = (uint32_t)sqlite3_column_int64(found, 5)};
        column_copy(found, 6, &row->hash, sizeof row->hash);
    }
    sqlite3_reset(found);
    return database_check(&store->database, error) &&
           (intact ||
            fail(error, "%s is damaged: the row of context %u is missing or fails its checksum", store->path, index));
}

bool store_read_placements(struct store *store, placement_visitor *visit, void *state, struct error *error)
{
    sqlite3_stmt *row = database_prepare(&store->database,
                                         "SELECT checksum = checksum(id, process, data), process, data FROM placements"
                                         " WHERE id <= ? ORDER BY id");
    database_bind(&store->database, row, "i", store->placement_rows);
    int64_t intact_rows = 0;
    while (database_step(&store->database, row) && sqlite3_column_int(row, 0) && process_in(store, row, 1)) {
        const void *data = sqlite3_column_blob(row, 2);
        struct reader reader = reader_of(data, (size_t)sqlite3_column_bytes(row, 2));
        for (struct placement placement = {0}; reader_left(&reader) && !reader.failed;) {
            placement.context += (uint32_t)unzigzag(reader_varint(&reader));
            placement.address += placement.size + unzigzag(reader_varint(&reader));
            placement.size = (uint32_t)reader_varint(&reader);
            placement.time += unzigzag(reader_varint(&reader));
            reader.failed |= placement.context > store->context_count;
            if (!reader.failed)
                visit(state, process_in(store, row, 1), placement);
        }
        intact_rows += !reader.failed;
    }
    sqlite3_finalize(row);
    return database_check(&store->database, error) &&
           (intact_rows == store->placement_rows || damaged(store, "its placements fail their checksums", error));
}
