// All writing happens in one transaction. A store holds a program's IL, strings and static values, so only its owner
// may read it.
#include "collections/store/writer.h"

#include "collections/store/schema.h"
#include "jitiface/context/names.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

enum {
    PRIVATE = 0600,
    DESCRIPTION_LEVEL = 12,
    PLACEMENT_ROW_BYTES = 64 << 10,
};

struct known_context {
    uint64_t hash_high;
    int64_t process;
};

struct store_writer {
    struct database database;
    struct new_file file; // Of a store that replaces another.
    sqlite3_stmt *insert_context;
    struct map indices; // By the low half of the hash.
    VECTOR(struct known_context) contexts;
    int64_t pack_count, placement_rows;

    // The process being written, and what is gathered for it.
    struct hash identity;
    int64_t process;
    struct pack_encoder *pack;
    uint32_t packed; // Contexts in the packs that are written.
    struct buffer placements;
    struct placement last_placement;

    struct context_names names;
};

static void insert(struct store_writer *writer, sqlite3_stmt *statement)
{
    database_step(&writer->database, statement);
    sqlite3_finalize(statement);
}

static bool create_tables(struct database *database, const char *path, const char *name, struct error *error)
{
    database_open(database, path, name, SQLITE_OPEN_READWRITE);
    schema_add_checksum(database);
    database_run(database, "PRAGMA journal_mode = OFF; BEGIN");
    database_run(database, store_schema);
    return database_check(database, error);
}

// Two recordings may get here at once. A link makes the store appear whole, or fails if the other's is there.
static bool create_if_absent(const char *path, struct error *error)
{
    if (access(path, F_OK) == 0)
        return schema_check_file(path, error);
    struct new_file file;
    struct database database = {0};
    bool created = new_file_open(&file, path, PRIVATE, error) &&
                   create_tables(&database, file.temporary, path, error) &&
                   (database_run(&database, "COMMIT"), database_check(&database, error)) &&
                   (link(file.temporary, path) == 0 || errno == EEXIST ||
                    (errno == EPERM && new_file_commit(&file, error)) || fail_errno(error, "cannot create %s", path));
    database_close(&database);
    new_file_discard(&file);
    return created;
}

static void remember(struct store_writer *writer, struct hash hash, int64_t process)
{
    vector_push(&writer->contexts, (struct known_context){hash.high, process});
    map_put(&writer->indices, hash.low, writer->contexts.count);
}

static bool read_state(struct store_writer *writer, struct error *error)
{
    struct database *database = &writer->database;
    writer->pack_count = database_number(database, "SELECT packs FROM totals");
    writer->placement_rows = database_number(database, "SELECT placements FROM totals");
    int64_t expected =
        database_number(database,
                        "SELECT contexts + 1 FROM totals WHERE checksum = checksum(contexts, packs, placements)") -
        1;
    sqlite3_stmt *row = database_prepare(database, "SELECT hash, process FROM contexts ORDER BY id");
    while (database_step(database, row)) {
        struct hash hash;
        column_copy(row, 0, &hash, sizeof hash);
        remember(writer, hash, sqlite3_column_int64(row, 1));
    }
    sqlite3_finalize(row);
    writer->packed = store_writer_count(writer);
    writer->insert_context = database_prepare(
        database, "INSERT INTO contexts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, checksum(?1, ?2, ?3, ?4, ?5, ?6, ?7))");
    return database_check(database, error) &&
           (expected == writer->packed ||
            fail(error, "%s is damaged: its contexts do not match its totals", database->name));
}

static struct store_writer *kept_if(bool opened, struct store_writer *writer)
{
    if (!opened)
        store_writer_abandon(writer);
    return opened ? writer : NULL;
}

struct store_writer *store_writer_append(const char *path, struct error *error)
{
    if (!create_if_absent(path, error))
        return NULL;
    struct store_writer *writer = allocate_zeroed(1, sizeof *writer);
    database_open(&writer->database, path, path, SQLITE_OPEN_READWRITE);
    schema_add_checksum(&writer->database);
    database_run(&writer->database, "BEGIN IMMEDIATE");
    return kept_if(schema_check(&writer->database, error) && read_state(writer, error), writer);
}

struct store_writer *store_writer_replace(const char *path, struct error *error)
{
    struct store_writer *writer = allocate_zeroed(1, sizeof *writer);
    return kept_if(
        new_file_open(&writer->file, path, PRIVATE, error) &&
            (writer->file.temporary || fail(error, "cannot write a collection to %s: it is not a plain file", path)) &&
            create_tables(&writer->database, writer->file.temporary, path, error) && read_state(writer, error),
        writer);
}

// The id of the row that has this hash in a column, or 0.
static int64_t find_row(struct store_writer *writer, const char *sql, const struct hash *hash)
{
    sqlite3_stmt *row = database_prepare(&writer->database, sql);
    database_bind(&writer->database, row, "b", hash, sizeof *hash);
    int64_t id = database_step(&writer->database, row) ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_finalize(row);
    return id;
}

static int64_t description_id(struct store_writer *writer, const struct interface *interface)
{
    struct database *database = &writer->database;
    int64_t id = find_row(writer, "SELECT id FROM descriptions WHERE hash = ?", &interface->hash);
    if (id)
        return id;
    id = database_number(database, "SELECT count(*) + 1 FROM descriptions");
    size_t length = strlen(interface->text), room = ZSTD_compressBound(length);
    void *data = reallocate(NULL, room, 1);
    size_t size = ZSTD_compress(data, room, interface->text, length, DESCRIPTION_LEVEL);
    sqlite3_stmt *row =
        database_prepare(database, "INSERT INTO descriptions VALUES (?1, ?2, ?3, ?4, checksum(?1, ?2, ?3, ?4), ?5)");
    database_bind(database, row, "ittbb", id, interface->abi.guid, interface->abi.name, &interface->hash,
                  sizeof interface->hash, data, size);
    insert(writer, row);
    free(data);
    return id;
}

static int64_t process_id(struct store_writer *writer, const struct process *process)
{
    struct database *database = &writer->database;
    int64_t id = find_row(writer, "SELECT id FROM processes WHERE identity = ?", &process->identity);
    if (id)
        return id;
    int64_t description = description_id(writer, process->interface);
    id = database_number(database, "SELECT count(*) + 1 FROM processes");
    struct buffer settings = {0};
    settings_write(&process->settings, &settings);
    sqlite3_stmt *row = database_prepare(database, "INSERT INTO processes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,"
                                                   " checksum(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9))");
    database_bind(database, row, "ibittitbt", id, &process->identity, sizeof process->identity, description,
                  architecture_name(process->target.architecture), target_os_name(process->target.os),
                  (int64_t)process->pid, process->jit_name, &process->jit_hash, sizeof process->jit_hash,
                  buffer_string(&settings));
    insert(writer, row);
    buffer_free(&settings);
    return id;
}

static void write_pack(struct store_writer *writer)
{
    if (!writer->pack)
        return;
    struct database *database = &writer->database;
    struct buffer data = {0};
    pack_encoder_finish(writer->pack, &data);
    writer->pack = NULL;
    struct hash hash = hash_bytes(data.bytes, data.size);
    sqlite3_stmt *row =
        database_prepare(database, "INSERT INTO packs VALUES (?1, ?2, ?3, ?4, ?5, checksum(?1, ?2, ?3, ?4, ?5))");
    database_bind(database, row, "iiiib", ++writer->pack_count, writer->process, (int64_t)writer->packed + 1,
                  (int64_t)(store_writer_count(writer) - writer->packed), &hash, sizeof hash);
    insert(writer, row);
    row = database_prepare(database, "INSERT INTO pack_data VALUES (?, ?)");
    database_bind(database, row, "ib", writer->pack_count, data.bytes, data.size);
    insert(writer, row);
    writer->packed = store_writer_count(writer);
    buffer_free(&data);
}

static void write_placements(struct store_writer *writer)
{
    if (!writer->placements.size)
        return;
    sqlite3_stmt *row =
        database_prepare(&writer->database, "INSERT INTO placements VALUES (?1, ?2, ?3, checksum(?1, ?2, ?3))");
    database_bind(&writer->database, row, "iib", ++writer->placement_rows, writer->process, writer->placements.bytes,
                  writer->placements.size);
    insert(writer, row);
    writer->placements.size = 0;
    writer->last_placement = (struct placement){0};
}

static void switch_to(struct store_writer *writer, const struct process *process)
{
    if (writer->process && hash_equal(writer->identity, process->identity))
        return;
    write_pack(writer);
    write_placements(writer);
    writer->identity = process->identity;
    writer->process = process_id(writer, process);
}

static struct pack_encoder *pack_with_room(struct store_writer *writer)
{
    if (writer->pack && pack_is_full(writer->pack))
        write_pack(writer);
    return writer->pack = writer->pack ? writer->pack : pack_encoder_new();
}

bool store_writer_add_spare(struct store_writer *writer, const struct process *process,
                            const struct entry *const *entries, uint32_t count, struct error *error)
{
    switch_to(writer, process);
    if (count)
        pack_add_spare_entries(pack_with_room(writer), process->interface, entries, count);
    return database_check(&writer->database, error);
}

bool store_writer_add(struct store_writer *writer, const struct context *context, uint32_t *index, struct error *error)
{
    switch_to(writer, context->process);
    struct hash hash = context_hash(context);
    *index = (uint32_t)map_get(&writer->indices, hash.low);
    const struct known_context *twin = *index ? &writer->contexts.items[*index - 1] : NULL;
    if (twin && twin->hash_high == hash.high)
        return store_writer_add_spare(writer, context->process, context->entries,
                                      twin->process == writer->process ? 0 : context->count, error);

    pack_add_context(pack_with_room(writer), context);
    remember(writer, hash, writer->process);
    *index = store_writer_count(writer);
    context_names_load(&writer->names, context);
    database_bind(&writer->database, writer->insert_context, "iittiib", (int64_t)*index, writer->process,
                  context_names_method(&writer->names, context_method(context)), tier_name(context->tier),
                  (int64_t)context_il_size(context), (int64_t)context->recorded.metrics[METRIC_CODE_BYTES], &hash,
                  sizeof hash);
    database_step(&writer->database, writer->insert_context);
    return database_check(&writer->database, error);
}

bool store_writer_place(struct store_writer *writer, const struct process *process, struct placement placement,
                        struct error *error)
{
    switch_to(writer, process);
    const struct placement *last = &writer->last_placement;
    buffer_varint(&writer->placements, zigzag((uint64_t)placement.context - last->context));
    buffer_varint(&writer->placements, zigzag(placement.address - last->address - last->size));
    buffer_varint(&writer->placements, placement.size);
    buffer_varint(&writer->placements, zigzag(placement.time - last->time));
    writer->last_placement = placement;
    if (writer->placements.size > PLACEMENT_ROW_BYTES)
        write_placements(writer);
    return database_check(&writer->database, error);
}

uint32_t store_writer_count(const struct store_writer *writer)
{
    return (uint32_t)writer->contexts.count;
}

bool store_writer_commit(struct store_writer *writer, struct error *error)
{
    struct database *database = &writer->database;
    write_pack(writer);
    write_placements(writer);
    sqlite3_stmt *row = database_prepare(
        database, "UPDATE totals SET contexts = ?1, packs = ?2, placements = ?3, checksum = checksum(?1, ?2, ?3)");
    database_bind(database, row, "iii", (int64_t)writer->packed, writer->pack_count, writer->placement_rows);
    insert(writer, row);
    database_run(database, "COMMIT");
    bool committed = database_check(database, error);
    database_close(database);
    if (committed && writer->file.path) {
        // A journal that a killed writer of the old store left would be rolled back into the new one.
        struct buffer journal = {0};
        buffer_printf(&journal, "%s-journal", writer->file.path);
        committed = new_file_commit(&writer->file, error);
        if (committed)
            (void)unlink(buffer_string(&journal));
        buffer_free(&journal);
    }
    store_writer_abandon(writer);
    return committed;
}

void store_writer_abandon(struct store_writer *writer)
{
    if (!writer)
        return;
    database_close(&writer->database);
    new_file_discard(&writer->file);
    if (writer->pack)
        pack_encoder_finish(writer->pack, NULL);
    map_free(&writer->indices);
    vector_free(&writer->contexts);
    buffer_free(&writer->placements);
    context_names_free(&writer->names);
    free(writer);
}

bool store_save(const char *path, const struct context *contexts, size_t count, struct error *error)
{
    struct store_writer *writer = store_writer_replace(path, error);
    uint32_t index;
    for (size_t i = 0; writer && i < count; i++)
        writer = kept_if(store_writer_add(writer, &contexts[i], &index, error), writer);
    return writer && store_writer_commit(writer, error);
}
