// Reads a damaged store. Most data is held twice: the hash in a context's row confirms its entries, target and
// settings, and a lost row can be made again from its pack. Rows are looked up one by one, since a scan would end at
// the first bad page.
#include "collections/store/salvage.h"

#include "collections/store/internal.h"
#include "jitiface/description/catalog.h"

enum {
    LONGEST_GAP = 500, // A table ends where this many consecutive rows are missing.
    MAX_DAMAGE_NOTES = 20,
};

static const struct process lost_process = {.jit_name = ""};

bool salvage_note(struct salvage *salvage, const char *message)
{
    if (salvage && salvage->damage.count < MAX_DAMAGE_NOTES && !word_list_has(&salvage->damage, message))
        arena_push(&salvage->arena, &salvage->damage, arena_string(&salvage->arena, message));
    return salvage != NULL;
}

void salvage_free(struct salvage *salvage)
{
    map_free(&salvage->suspect_packs);
    arena_free(&salvage->arena);
    *salvage = (struct salvage){0};
}

bool salvage_suspects(const struct salvage *salvage, const struct stored_pack *stored)
{
    return !stored->process->pid || map_get(&salvage->suspect_packs, (uint64_t)stored->id);
}

// Looks a row up by its id, whatever has failed before.
static bool find_row(struct store *store, sqlite3_stmt *row, int64_t id)
{
    database_bind(database_of(store), row, "i", id);
    return row && database_step(database_of(store), row);
}

// Moves to the next row that can be read, whose id replaces `*id`.
static bool next_row(struct store *store, sqlite3_stmt *row, int64_t *id)
{
    for (int64_t next = *id + 1; next <= *id + LONGEST_GAP; next++) {
        if (find_row(store, row, next)) {
            *id = next;
            return true;
        }
    }
    return false;
}

static bool row_has_hash(struct store *store, int64_t id, struct hash hash)
{
    return database_execute(
        database_of(store),
        "SELECT 1 FROM descriptions WHERE id = ?1 AND (hash = ?2 OR checksum = checksum(id, guid, release, ?2))", "ib",
        id, &hash, sizeof hash);
}

// The stored text, or else the same text among the built-in descriptions.
static const struct interface *salvage_description(struct store *store, int64_t id)
{
    struct error error;
    LOCAL_STATEMENT(row) = database_prepare(database_of(store), "SELECT text FROM descriptions WHERE id = ?");
    LOCAL_BUFFER(memory);
    const char *text = find_row(store, row, id) ? description_in_column(row, 0, &memory) : "";
    const struct interface *interface =
        row_has_hash(store, id, hash_bytes(text, strlen(text))) ? shared_interface(text, &error) : NULL;
    for (const struct builtin_description *abi = builtin_abis; !interface && abi->file_name; abi++) {
        struct interface *builtin = interface_from_abi(abi->text, &error);
        if (builtin && row_has_hash(store, id, builtin->hash))
            interface = shared_interface(builtin->text, &error);
        interface_free(builtin);
    }
    return interface;
}

static void salvage_descriptions(struct store *store)
{
    LOCAL_STATEMENT(row) = database_prepare(database_of(store), "SELECT id FROM descriptions WHERE id = ?");
    for (int64_t id = 0; next_row(store, row, &id);) {
        while ((int64_t)store->interfaces.count + 1 < id)
            vector_push(&store->interfaces, NULL);
        vector_push(&store->interfaces, salvage_description(store, id));
    }
}

// A process whose row is damaged gets no pid, which marks its packs as suspect, and an identity of its own.
static void salvage_processes(struct store *store)
{
    LOCAL_STATEMENT(row) = select_checked(database_of(store), PROCESS_COLUMNS, "FROM processes WHERE id = ?");
    for (int64_t id = 0; next_row(store, row, &id);) {
        while ((int64_t)store->processes.count + 1 < id)
            vector_push(&store->processes, lost_process);
        struct process process = process_in_row(store, row);
        if (!sqlite3_column_int(row, 0)) {
            process.pid = 0;
            process.identity = hash_more(process.identity, &id, sizeof id);
        }
        vector_push(&store->processes, process);
    }
}

static void add_pack(struct store *store, struct stored_pack pack)
{
    pack.process = pack.process ? pack.process : &lost_process;
    pack.first = store->context_count + 1;
    store->context_count += pack.count;
    vector_push(&store->packs, pack);
}

// Adds a pack whose row is damaged, if its data says how many contexts it has. The last of them is at most `last`.
static bool guess_pack(struct salvage *salvage, struct store *store, sqlite3_stmt *row, int64_t id, uint32_t last)
{
    struct error error;
    struct context_row first;
    struct stored_pack stored = find_row(store, row, id) ? pack_in_row(store, row) : (struct stored_pack){0};
    if (!store_read_row(store, store->context_count + 1, &first, &store->arena, &error)) {
        salvage_note(salvage, error.message);
        return false;
    }
    stored = (struct stored_pack){id, first.process, .hash = stored.hash};
    map_put(&salvage->suspect_packs, (uint64_t)id, true);
    LOCAL_BUFFER(data);
    (void)store_read_pack_data(store, &stored, &data, &error);
    ON_LEAVING(pack_free) struct pack pack = {0};
    if (!pack_decode(&pack, first.process, data.bytes, data.size, &error))
        return false;
    stored.count = (uint32_t)MIN(MIN(pack.contexts.count, MAX_PACK_CONTEXTS), last - store->context_count);
    add_pack(store, stored);
    return true;
}

// Accounts for the contexts up to `last`, whose packs follow the one with this id and have no intact rows.
static void fill_gap(struct salvage *salvage, struct store *store, sqlite3_stmt *row, int64_t id, int64_t end_id,
                     uint32_t last)
{
    while (++id < end_id && store->context_count < last && guess_pack(salvage, store, row, id, last))
        continue;
    while (store->context_count < last)
        add_pack(store, (struct stored_pack){.count = MIN(last - store->context_count, MAX_PACK_CONTEXTS)});
}

// The number of contexts by the totals, or else by the last intact row.
static uint32_t salvage_totals(struct store *store)
{
    LOCAL_STATEMENT(totals) = select_checked(database_of(store), TOTALS_COLUMNS, "FROM totals");
    if (totals && database_step(database_of(store), totals) && sqlite3_column_int(totals, 0)) {
        store->placement_rows = sqlite3_column_int64(totals, 3);
        return (uint32_t)sqlite3_column_int64(totals, 1);
    }
    int64_t contexts = 0;
    LOCAL_STATEMENT(context) = select_checked(database_of(store), CONTEXT_COLUMNS, "FROM contexts WHERE id = ?");
    for (int64_t id = 0; next_row(store, context, &id);)
        contexts = sqlite3_column_int(context, 0) ? id : contexts;
    LOCAL_STATEMENT(placement) = database_prepare(database_of(store), "SELECT id FROM placements WHERE id = ?");
    while (next_row(store, placement, &store->placement_rows))
        continue;
    return (uint32_t)contexts;
}

static void salvage_packs(struct salvage *salvage, struct store *store)
{
    uint32_t total = salvage_totals(store);
    LOCAL_STATEMENT(row) = select_checked(database_of(store), PACK_COLUMNS, "FROM packs WHERE id = ?");
    int64_t last_intact = 0;
    for (int64_t id = 0; next_row(store, row, &id);) {
        struct stored_pack pack = pack_in_row(store, row);
        if (!sqlite3_column_int(row, 0) || pack.first <= store->context_count || pack.count > MAX_PACK_CONTEXTS)
            continue;
        fill_gap(salvage, store, row, last_intact, id, pack.first - 1);
        add_pack(store, pack);
        last_intact = id;
    }
    fill_gap(salvage, store, row, last_intact, INT64_MAX, total);
}

// One damaged inner page can hide many packs.
static bool finds_every_pack(struct store *store, struct error *error)
{
    LOCAL_STATEMENT(row) = database_prepare(database_of(store), "SELECT 1 FROM pack_data WHERE id = ?");
    vector_each (stored, &store->packs) {
        if (!find_row(store, row, stored->id))
            return fail(error, "%s is damaged: its table of packs lacks some", store->path);
    }
    return true;
}

bool salvage_open(struct salvage *salvage, struct store *store, const char *path, struct error *error)
{
    if (store_open(store, path, error) && finds_every_pack(store, error))
        return true;
    store_close(store);
    *store = (struct store){.path = path};
    salvage_note(salvage, error->message);
    if (!store_file_open_rebuilt(&store->file, path) || database_of(store)->failed)
        return false;
    salvage_descriptions(store);
    salvage_processes(store);
    salvage_packs(salvage, store);
    return store->processes.count && store->context_count;
}

static bool matches_its_row(struct salvage *salvage, struct store *store, const struct context *context, uint32_t index,
                            struct arena *arena)
{
    struct error error;
    struct context_row row;
    if (!store_read_row(store, index, &row, arena, &error)) {
        salvage_note(salvage, error.message);
        return false;
    }
    return row.process == context->process && context_check(context, &error) &&
           hash_equal(context_hash(context), row.hash);
}

// Empties each context that does not match the hash in its row. Returns whether all match.
static bool keep_those_that_match(struct salvage *salvage, struct store *store, const struct stored_pack *stored,
                                  struct pack *pack, bool data_is_intact)
{
    LOCAL_ARENA(arena);
    bool all = stored->count > 0;
    for (uint32_t i = 0; i < stored->count; i++) {
        struct context *context = &pack->contexts.items[i];
        if (!context->count || !matches_its_row(salvage, store, context, stored->first + i, &arena)) {
            context->count = 0;
            all = false;
        } else if (!data_is_intact) {
            context->recorded = (struct summary){.outcome = OUTCOME_UNKNOWN};
            context_describe(context);
        }
    }
    return all;
}

void salvage_pack(struct salvage *salvage, struct store *store, const struct stored_pack *stored, struct pack *pack)
{
    struct error error;
    LOCAL_BUFFER(data);
    bool intact = store_read_pack_data(store, stored, &data, &error), suspect = salvage_suspects(salvage, stored);
    if (!intact)
        salvage_note(salvage, error.message);
    bool decoded = stored->process->interface && pack_decode(pack, stored->process, data.bytes, data.size, &error);
    if (intact && decoded && !suspect && pack->contexts.count == stored->count &&
        pack_check(pack, stored->process, &error))
        return;
    if (intact && !suspect) {
        fail(&error, "it does not fit its description");
        fail_in_pack(store, stored, &error);
        salvage_note(salvage, error.message);
    }
    pack->contexts.count = decoded ? MIN(pack->contexts.count, stored->count) : 0;
    while (pack->contexts.count < stored->count)
        vector_push(&pack->contexts, (struct context){0});
    if (!keep_those_that_match(salvage, store, stored, pack, intact) || !intact ||
        !pack_check(pack, stored->process, &error))
        pack->entries.count = 0;
}
