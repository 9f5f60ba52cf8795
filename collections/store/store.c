// Reads a store. Opening reads all the small tables and checks that they agree, so that a missing row is noticed too.
#include "collections/store/internal.h"

#include "support/search.h"

#include <zstd.h>

static bool damaged(const struct store *store, const char *what, struct error *error)
{
    return fail(error, "%s is damaged: %s", store->path, what);
}

sqlite3_stmt *select_checked(struct database *database, const char *columns, const char *rest)
{
    LOCAL_BUFFER(sql);
    buffer_printf(&sql, "SELECT checksum = checksum(%s), %s %s", columns, columns, rest);
    return database_prepare(database, buffer_string(&sql));
}

typedef bool row_reader(struct store *store, sqlite3_stmt *row, struct error *error);

// `more` adds columns that the checksum does not cover.
static bool read_table(struct store *store, const char *table, const char *columns, const char *more, row_reader *read,
                       struct error *error)
{
    struct database *database = database_of(store);
    LOCAL_STATEMENT(row) =
        select_checked(database, columns, arena_printf(&store->arena, "%s FROM %s ORDER BY rowid", more, table));
    while (database_step(database, row)) {
        if (!sqlite3_column_int(row, 0))
            return fail(error, "%s is damaged: a row of its %s fails its checksum", store->path, table);
        if (!read(store, row, error))
            return false;
    }
    return schema_check_reads(database, error);
}

const struct interface *shared_interface(const char *text, struct error *error)
{
    static VECTOR(const struct interface *) loaded;
    struct hash hash = hash_bytes(text, strlen(text));
    vector_each (known, &loaded)
        if (hash_equal((*known)->hash, hash))
            return *known;
    const struct interface *interface = interface_load(text, error);
    if (interface)
        vector_push(&loaded, interface);
    return interface;
}

const char *description_in_column(sqlite3_stmt *row, int column, struct buffer *text)
{
    const void *data = sqlite3_column_blob(row, column);
    size_t size = ZSTD_decompress(buffer_extend(text, MAX_DESCRIPTION_BYTES), MAX_DESCRIPTION_BYTES, data,
                                  (size_t)sqlite3_column_bytes(row, column));
    text->size = ZSTD_isError(size) ? 0 : size;
    return buffer_string(text);
}

static bool read_description(struct store *store, sqlite3_stmt *row, struct error *error)
{
    struct hash hash;
    column_copy(row, 4, &hash, sizeof hash);
    LOCAL_BUFFER(memory);
    const char *text = description_in_column(row, 5, &memory);
    if (!hash_equal(hash, hash_bytes(text, strlen(text))) ||
        sqlite3_column_int64(row, 1) != (int64_t)store->interfaces.count + 1)
        return damaged(store, "a description fails its checksum", error);
    const struct interface *interface = shared_interface(text, error);
    if (!interface)
        return fail_within(error, "%s holds a description that this replay cannot use", store->path);
    vector_push(&store->interfaces, interface);
    return true;
}

struct process process_in_row(struct store *store, sqlite3_stmt *row)
{
    uint64_t description = (uint64_t)sqlite3_column_int64(row, 3) - 1;
    struct process process = {.interface =
                                  description < store->interfaces.count ? store->interfaces.items[description] : NULL,
                              .target.architecture = architecture_named(column_text(row, 4)),
                              .pid = (uint32_t)sqlite3_column_int64(row, 6),
                              .jit_name = arena_string(&store->arena, column_text(row, 7))};
    for (enum target_os os = 0; os < TARGET_OS_COUNT; os++)
        process.target.os = strcmp(column_text(row, 5), target_os_name(os)) == 0 ? os : process.target.os;
    column_copy(row, 2, &process.identity, sizeof process.identity);
    column_copy(row, 8, &process.jit_hash, sizeof process.jit_hash);
    settings_read(&process.settings, column_text(row, 9), &store->arena);
    return process;
}

static bool read_process(struct store *store, sqlite3_stmt *row, struct error *error)
{
    struct process process = process_in_row(store, row);
    vector_push(&store->processes, process);
    return (sqlite3_column_int64(row, 1) == (int64_t)store->processes.count && process.interface) ||
           damaged(store, "a process or a description is missing", error);
}

static const struct process *process_in(const struct store *store, sqlite3_stmt *row, int column)
{
    uint64_t index = (uint64_t)sqlite3_column_int64(row, column) - 1;
    return index < store->processes.count && store->processes.items[index].interface ? &store->processes.items[index]
                                                                                     : NULL;
}

struct stored_pack pack_in_row(const struct store *store, sqlite3_stmt *row)
{
    struct stored_pack pack = {sqlite3_column_int64(row, 1), process_in(store, row, 2),
                               (uint32_t)sqlite3_column_int64(row, 3), .count = (uint32_t)sqlite3_column_int64(row, 4)};
    column_copy(row, 5, &pack.hash, sizeof pack.hash);
    return pack;
}

static bool read_pack_row(struct store *store, sqlite3_stmt *row, struct error *error)
{
    struct stored_pack pack = pack_in_row(store, row);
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

static struct connection *connect_to(struct store *store)
{
    struct connection *connection = store_file_connect(&store->file);
    struct database *database = &connection->database;
    if (!connection->select_data)
        connection->select_data = database_prepare(database, "SELECT data FROM pack_data WHERE id = ?");
    if (!connection->select_row)
        connection->select_row = select_checked(database, CONTEXT_COLUMNS, "FROM contexts WHERE id = ?");
    return connection;
}

bool store_open(struct store *store, const char *path, struct error *error)
{
    *store = (struct store){.path = path, .placement_rows = -1};
    if (!schema_check_file(path, error) || !store_file_open(&store->file, path, error) ||
        !schema_check(database_of(store), error))
        return false;
    store_lock(store);
    bool read = read_table(store, "descriptions", "id, guid, release, hash", ", text", read_description, error) &&
                read_table(store, "processes", PROCESS_COLUMNS, "", read_process, error) &&
                read_table(store, "packs", PACK_COLUMNS, "", read_pack_row, error) &&
                read_table(store, "totals", TOTALS_COLUMNS, "", read_totals, error);
    store_unlock(store);
    return read && schema_check_reads(&connect_to(store)->database, error) &&
           (store->placement_rows >= 0 || damaged(store, "its totals are missing", error));
}

void store_close(struct store *store)
{
    store_file_close(&store->file);
    vector_free(&store->interfaces);
    vector_free(&store->processes);
    vector_free(&store->packs);
    arena_free(&store->arena);
}

// Neither reports a failure: without the lock, each read takes its own.
void store_lock(struct store *store)
{
    database_run(database_of(store), "BEGIN");
}

void store_unlock(struct store *store)
{
    database_run(database_of(store), "ROLLBACK");
}

const struct stored_pack *store_pack_of(const struct store *store, uint32_t index)
{
    const struct stored_pack *packs = store->packs.items;
    return &packs[partition_point(i, store->packs.count - 1, packs[i].first + packs[i].count <= index)];
}

bool fail_in_pack(const struct store *store, const struct stored_pack *stored, struct error *error)
{
    if (store_file_has_changed(&store->file))
        return fail_within(error, "%s was overwritten while it was being read, or is damaged", store->path);
    if (!stored->count)
        return fail_within(error, "%s is damaged: a pack of answers for borrowing", store->path);
    return fail_within(error, "%s is damaged: the pack of contexts %u-%u", store->path, stored->first,
                       stored->first + stored->count - 1);
}

bool store_read_pack_data(struct store *store, const struct stored_pack *stored, struct buffer *data,
                          struct error *error)
{
    struct connection *connection = connect_to(store);
    struct database *database = &connection->database;
    sqlite3_stmt *row = connection->select_data;
    database_bind(database, row, "i", stored->id);
    data->size = 0;
    if (database_step(database, row)) {
        const void *bytes = sqlite3_column_blob(row, 0);
        buffer_append(data, bytes, (size_t)sqlite3_column_bytes(row, 0));
    }
    sqlite3_reset(row);
    return (database_check(database, error) &&
            (hash_equal(hash_bytes(data->bytes, data->size), stored->hash) ||
             fail(error, "its data %s", data->size ? "fails its checksum" : "is missing"))) ||
           fail_in_pack(store, stored, error);
}

bool store_read_pack(struct store *store, const struct stored_pack *stored, struct pack *pack, struct error *error)
{
    LOCAL_BUFFER(data);
    return store_read_pack_data(store, stored, &data, error) &&
           ((pack_decode(pack, stored->process, data.bytes, data.size, error) &&
             (pack->contexts.count == stored->count || fail(error, "it holds another number of contexts"))) ||
            fail_in_pack(store, stored, error));
}

bool store_decode(struct store *store, const struct stored_pack *stored, struct decoded_pack *decoded,
                  struct error *error)
{
    if (decoded->stored != stored)
        decoded->stored = store_read_pack(store, stored, &decoded->pack, error) ? stored : NULL;
    return decoded->stored != NULL;
}

const struct context *store_read_context(struct store *store, uint32_t index, struct decoded_pack *decoded,
                                         struct error *error)
{
    const struct stored_pack *stored = store_pack_of(store, index);
    return store_decode(store, stored, decoded, error) ? &decoded->pack.contexts.items[index - stored->first] : NULL;
}

bool store_read_row(struct store *store, uint32_t index, struct context_row *row, struct arena *arena,
                    struct error *error)
{
    struct connection *connection = connect_to(store);
    struct database *database = &connection->database;
    sqlite3_stmt *found = connection->select_row;
    database_bind(database, found, "i", (int64_t)index);
    bool intact = database_step(database, found) && sqlite3_column_int(found, 0) &&
                  sqlite3_column_int64(found, 1) == index && process_in(store, found, 2);
    *row = (struct context_row){.name = "", .tier = ""};
    if (intact) {
        *row =
            (struct context_row){process_in(store, found, 2), arena_string(arena, column_text(found, 3)),
                                 arena_string(arena, column_text(found, 4)), (uint32_t)sqlite3_column_int64(found, 5),
                                 .code_size = (uint32_t)sqlite3_column_int64(found, 6)};
        column_copy(found, 7, &row->hash, sizeof row->hash);
    }
    sqlite3_reset(found);
    return database_check(database, error) &&
           (intact ||
            fail(error, "%s is damaged: the row of context %u is missing or fails its checksum", store->path, index));
}

// Returns whether the row is intact.
static bool visit_placements(struct store *store, sqlite3_stmt *row, placement_visitor *visit, void *state)
{
    const struct process *process = process_in(store, row, 2);
    if (!sqlite3_column_int(row, 0) || !process)
        return false;
    const void *data = sqlite3_column_blob(row, 3);
    struct reader reader = reader_of(data, (size_t)sqlite3_column_bytes(row, 3));
    for (struct placement placement = {0}; reader_left(&reader) && !reader.failed;) {
        placement.context += (uint32_t)unzigzag(reader_varint(&reader));
        placement.address += placement.size + unzigzag(reader_varint(&reader));
        placement.size = (uint32_t)reader_varint(&reader);
        placement.time += unzigzag(reader_varint(&reader));
        reader.failed |= placement.context > store->context_count;
        if (visit && !reader.failed)
            visit(state, process, placement);
    }
    return !reader.failed;
}

bool store_read_placements(struct store *store, placement_visitor *visit, void *state, struct error *error)
{
    struct database *database = database_of(store);
    LOCAL_STATEMENT(row) = select_checked(database, "id, process, data", "FROM placements WHERE id = ?");
    bool intact = schema_check_reads(database, error);
    for (int64_t id = 1; row && id <= store->placement_rows; id++) {
        database->failed = false;
        database_bind(database, row, "i", id);
        bool found = database_step(database, row) && sqlite3_column_int64(row, 1) == id &&
                     visit_placements(store, row, visit, state);
        intact = intact && database_check(database, error) &&
                 (found || damaged(store, "its placements fail their checksums", error));
    }
    return intact;
}
