// Writes a store, all in one transaction. A store holds a program's IL, strings and static values, so only its owner
// may read it.
#include "collections/store/writer.h"

#include "collections/store/internal.h"
#include "jitiface/context/names.h"

#include <fcntl.h>
#include <sys/file.h>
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
    struct map processes;    // Their ids, by `key_of` their identities.
    struct map copied_packs; // By their hashes and processes.
    int64_t process_count, pack_count, placement_rows;

    // The process being written, and what is gathered for it.
    struct hash identity;
    int64_t process;
    struct pack_encoder *pack;
    uint32_t packed; // Contexts in the packs that are written.
    struct buffer placements;
    struct placement last_placement;

    struct context_names names;
};

// Two recordings may get here at once, so each locks the folder first.
static bool create_if_absent(const char *path, struct error *error)
{
    if (access(path, F_OK) == 0)
        return schema_check_file(path, error);
    LOCAL_BUFFER(name);
    buffer_printf(&name, "%.*s.", (int)(file_name(path) - path), path);
    int folder = open(buffer_string(&name), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool created = (folder >= 0 && flock(folder, LOCK_EX) == 0) || fail_errno(error, "cannot create %s", path);
    if (created && access(path, F_OK) != 0) {
        struct store_writer *writer = store_writer_replace(path, NULL, error);
        created = writer && store_writer_commit(writer, error);
    }
    if (folder >= 0)
        (void)close(folder);
    return created;
}

static uint64_t key_of(struct hash identity)
{
    return identity.low ^ identity.high;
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
    // One more than the count, since a missing or damaged row gives 0.
    int64_t next = database_number(
        database, "SELECT contexts + 1 FROM totals WHERE checksum = checksum(contexts, packs, placements)");
    struct hash hash;
    LOCAL_STATEMENT(context) = database_prepare(database, "SELECT hash, process FROM contexts ORDER BY id");
    while (database_step(database, context)) {
        column_copy(context, 0, &hash, sizeof hash);
        remember(writer, hash, sqlite3_column_int64(context, 1));
    }
    LOCAL_STATEMENT(process) = database_prepare(database, "SELECT identity FROM processes ORDER BY id");
    while (database_step(database, process)) {
        column_copy(process, 0, &hash, sizeof hash);
        map_put(&writer->processes, key_of(hash), (uint64_t)++writer->process_count);
    }
    writer->packed = store_writer_count(writer);
    writer->insert_context = database_prepare(
        database, "INSERT INTO contexts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, checksum(?1, ?2, ?3, ?4, ?5, ?6, ?7))");
    return database_check(database, error) &&
           (next - 1 == writer->packed ||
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

static bool create_tables(struct store_writer *writer, const char *path, struct error *error)
{
    if (!writer->file.temporary)
        return fail(error, "cannot write a collection to %s: it is not a plain file", path);
    database_open(&writer->database, writer->file.temporary, path, SQLITE_OPEN_READWRITE);
    schema_add_checksum(&writer->database);
    database_run(&writer->database, "PRAGMA journal_mode = OFF; BEGIN");
    database_run(&writer->database, store_schema);
    return read_state(writer, error);
}

struct store_writer *store_writer_replace(const char *path, replace_check *may_replace, struct error *error)
{
    struct store_writer *writer = allocate_zeroed(1, sizeof *writer);
    return kept_if(new_file_open_if(&writer->file, path, PRIVATE, may_replace, error) &&
                       create_tables(writer, path, error),
                   writer);
}

static int64_t description_id(struct database *database, const struct interface *interface)
{
    const struct hash *hash = &interface->hash;
    int64_t id = database_execute(database, "SELECT id FROM descriptions WHERE hash = ?", "b", hash, sizeof *hash);
    if (id)
        return id;
    id = database_number(database, "SELECT count(*) + 1 FROM descriptions");
    size_t length = strlen(interface->text), room = ZSTD_compressBound(length);
    LOCAL_BUFFER(data);
    size_t size = ZSTD_compress(buffer_extend(&data, room), room, interface->text, length, DESCRIPTION_LEVEL);
    database_execute(database, "INSERT INTO descriptions VALUES (?1, ?2, ?3, ?4, checksum(?1, ?2, ?3, ?4), ?5)",
                     "ittbb", id, interface->abi.guid, interface->abi.name, hash, sizeof *hash, data.bytes, size);
    return id;
}

static int64_t process_id(struct store_writer *writer, const struct process *process)
{
    struct database *database = &writer->database;
    uint64_t key = key_of(process->identity);
    int64_t id = (int64_t)map_get(&writer->processes, key);
    if (id)
        return id;
    int64_t description = description_id(database, process->interface);
    id = ++writer->process_count;
    map_put(&writer->processes, key, (uint64_t)id);
    LOCAL_BUFFER(settings);
    settings_write(&process->settings, &settings);
    database_execute(database,
                     "INSERT INTO processes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,"
                     " checksum(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9))",
                     "ibittitbt", id, &process->identity, sizeof process->identity, description,
                     architecture_name(process->target.architecture), target_os_name(process->target.os),
                     (int64_t)process->pid, process->jit_name, &process->jit_hash, sizeof process->jit_hash,
                     buffer_string(&settings));
    return id;
}

// The pack holds the contexts that were added since the last one.
static void insert_pack(struct store_writer *writer, const struct buffer *data, struct hash hash)
{
    struct database *database = &writer->database;
    database_execute(database, "INSERT INTO packs VALUES (?1, ?2, ?3, ?4, ?5, checksum(?1, ?2, ?3, ?4, ?5))", "iiiib",
                     ++writer->pack_count, writer->process, (int64_t)writer->packed + 1,
                     (int64_t)(store_writer_count(writer) - writer->packed), &hash, sizeof hash);
    database_execute(database, "INSERT INTO pack_data VALUES (?, ?)", "ib", writer->pack_count, data->bytes,
                     data->size);
    writer->packed = store_writer_count(writer);
}

static void write_pack(struct store_writer *writer)
{
    if (!writer->pack)
        return;
    LOCAL_BUFFER(data);
    pack_encoder_finish(writer->pack, &data);
    writer->pack = NULL;
    insert_pack(writer, &data, hash_bytes(data.bytes, data.size));
}

static void write_placements(struct store_writer *writer)
{
    if (!writer->placements.size)
        return;
    database_execute(&writer->database, "INSERT INTO placements VALUES (?1, ?2, ?3, checksum(?1, ?2, ?3))", "iib",
                     ++writer->placement_rows, writer->process, writer->placements.bytes, writer->placements.size);
    writer->placements.size = 0;
    writer->last_placement = (struct placement){0};
}

void store_writer_flush(struct store_writer *writer)
{
    write_pack(writer);
    write_placements(writer);
}

static void switch_to(struct store_writer *writer, const struct process *process)
{
    if (writer->process && hash_equal(writer->identity, process->identity))
        return;
    store_writer_flush(writer);
    writer->identity = process->identity;
    writer->process = process_id(writer, process);
}

static struct pack_encoder *pack_with_room(struct store_writer *writer)
{
    if (writer->pack && pack_is_full(writer->pack))
        write_pack(writer);
    if (!writer->pack)
        writer->pack = pack_encoder_new();
    return writer->pack;
}

bool store_writer_add_borrowable(struct store_writer *writer, const struct process *process,
                                 const struct entry *const *entries, uint32_t count, struct error *error)
{
    switch_to(writer, process);
    pack_add_borrowable_answers(pack_with_room(writer), process->interface, entries, count);
    return database_check(&writer->database, error);
}

static uint32_t index_of(const struct store_writer *writer, struct hash hash)
{
    uint32_t index = (uint32_t)map_get(&writer->indices, hash.low);
    return index && writer->contexts.items[index - 1].hash_high == hash.high ? index : 0;
}

static uint32_t insert_row(struct store_writer *writer, const struct context_row *row)
{
    remember(writer, row->hash, writer->process);
    database_bind(&writer->database, writer->insert_context, "iittiib", (int64_t)store_writer_count(writer),
                  writer->process, row->name, row->tier, (int64_t)row->il_size, (int64_t)row->code_size, &row->hash,
                  sizeof row->hash);
    database_step(&writer->database, writer->insert_context);
    return store_writer_count(writer);
}

bool store_writer_add(struct store_writer *writer, const struct context *context, uint32_t *index, struct error *error)
{
    switch_to(writer, context->process);
    struct hash hash = context_hash(context);
    *index = index_of(writer, hash);
    if (*index)
        return database_check(&writer->database, error);

    pack_add_context(pack_with_room(writer), context);
    context_names_load(&writer->names, context);
    struct context_row row = {context->process,
                              context_names_method(&writer->names, context_method(context)),
                              tier_name(context->tier),
                              context_il_size(context),
                              context->recorded.metrics[METRIC_CODE_BYTES],
                              hash};
    *index = insert_row(writer, &row);
    return database_check(&writer->database, error);
}

bool store_writer_copy_pack(struct store_writer *writer, const struct stored_pack *stored, const struct buffer *data,
                            const struct context_row *rows, uint32_t *indices)
{
    switch_to(writer, stored->process);
    bool has_duplicates = false;
    for (uint32_t i = 0; i < stored->count; i++) {
        indices[i] = index_of(writer, rows[i].hash);
        has_duplicates |= indices[i] != 0;
    }
    uint64_t key = stored->hash.low + (uint64_t)writer->process;
    if (map_get(&writer->copied_packs, key) == (stored->hash.high | 1))
        return true;
    if (has_duplicates)
        return false;
    write_pack(writer);
    for (uint32_t i = 0; i < stored->count; i++)
        indices[i] = insert_row(writer, &rows[i]);
    insert_pack(writer, data, stored->hash);
    map_put(&writer->copied_packs, key, stored->hash.high | 1);
    return true;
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

bool store_writer_has_from(const struct store_writer *writer, uint32_t index, const struct process *process)
{
    return index &&
           writer->contexts.items[index - 1].process == (int64_t)map_get(&writer->processes, key_of(process->identity));
}

uint32_t store_writer_count(const struct store_writer *writer)
{
    return (uint32_t)writer->contexts.count;
}

// Locking the old store waits for its writer, and rolls back what a killed one left. It may be no store, or absent.
// One that may not be replaced is not touched, and neither is its journal.
static bool replace_store(struct new_file *file, struct error *error)
{
    if (file->may_replace && !file->may_replace(file->path, error))
        return false;
    ON_LEAVING(database_close) struct database old;
    database_open(&old, file->path, "", SQLITE_OPEN_READWRITE);
    database_run(&old, "BEGIN IMMEDIATE");
    LOCAL_BUFFER(journal);
    buffer_printf(&journal, "%s-journal", file->path);
    (void)unlink(buffer_string(&journal)); // SQLite would roll it back into the new file.
    return new_file_commit(file, error);
}

bool store_writer_commit(struct store_writer *writer, struct error *error)
{
    struct database *database = &writer->database;
    store_writer_flush(writer);
    database_execute(database,
                     "UPDATE totals SET contexts = ?1, packs = ?2, placements = ?3, checksum = checksum(?1, ?2, ?3)",
                     "iii", (int64_t)writer->packed, writer->pack_count, writer->placement_rows);
    database_run(database, "COMMIT");
    bool committed = database_check(&writer->database, error);
    database_close(database);
    committed = committed && (!writer->file.path || replace_store(&writer->file, error));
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
    map_free(&writer->processes);
    map_free(&writer->copied_packs);
    vector_free(&writer->contexts);
    buffer_free(&writer->placements);
    context_names_free(&writer->names);
    free(writer);
}
