// Reads a damaged store. A store says most things twice, so one copy can stand in for the other: a context's hash
// vouches for its entries, target and settings, and a pack gives its rows again. Rows are looked up one by one, since a
// scan would end at the first bad page.
#include "collections/store/salvage.h"

#include "collections/store/rebuild_btree.h"
#include "collections/store/rows.h"
#include "collections/store/verify.h"
#include "jitiface/description/catalog.h"

enum {
    LONGEST_GAP = 500, // A table ends where this many rows in a row are not there.
    MAX_DAMAGE_NOTES = 20,
};

static const struct process lost_process = {.jit_name = ""};

void salvage_note(struct salvage *salvage, const char *message)
{
    bool known = false;
    vector_each (note, &salvage->damage)
        known |= strcmp(*note, message) == 0;
    if (!known && salvage->damage.count < MAX_DAMAGE_NOTES)
        arena_push(&salvage->arena, &salvage->damage, arena_string(&salvage->arena, message));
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

static struct database *database_of(struct store *store)
{
    return &store_file_connect(&store->file)->database;
}

static bool step_despite_damage(struct store *store, sqlite3_stmt *row)
{
    return row && database_step(database_of(store), row);
}

// Moves to the next row that can be read, whose id replaces `*id`.
static bool next_row(struct store *store, sqlite3_stmt *row, int64_t *id)
{
    for (int64_t next = *id + 1; next <= *id + LONGEST_GAP; next++) {
        database_bind(database_of(store), row, "i", next);
        if (step_despite_damage(store, row)) {
            *id = next;
            return true;
        }
    }
    return false;
}

static bool row_vouches_for(struct store *store, int64_t id, struct hash hash)
{
    sqlite3_stmt *row =
        database_prepare(database_of(store), "SELECT 1 FROM descriptions WHERE id = ?1 AND"
                                             " (hash = ?2 OR checksum = checksum(id, guid, release, ?2))");
    database_bind(database_of(store), row, "ib", id, &hash, sizeof hash);
    bool vouches = step_despite_damage(store, row);
    sqlite3_finalize(row);
    return vouches;
}

// The stored text, or else the same text among the built-in descriptions.
static const struct interface *salvage_description(struct store *store, int64_t id)
{
    struct error error;
    sqlite3_stmt *row = database_prepare(database_of(store), "SELECT text FROM descriptions WHERE id = ?");
    database_bind(database_of(store), row, "i", id);
    char *text = step_despite_damage(store, row) ? description_in_column(row, 0) : copy_string("");
    sqlite3_finalize(row);
    const struct interface *interface =
        row_vouches_for(store, id, hash_bytes(text, strlen(text))) ? shared_interface(text, &error) : NULL;
    free(text);
    for (const struct builtin_description *abi = builtin_abis; !interface && abi->file_name; abi++) {
        struct interface *builtin = interface_from_abi(abi->text, &error);
        if (builtin && row_vouches_for(store, id, builtin->hash))
            interface = shared_interface(builtin->text, &error);
        interface_free(builtin);
    }
    return interface;
}

static void salvage_descriptions(struct store *store)
{
    sqlite3_stmt *row = database_prepare(database_of(store), "SELECT id FROM descriptions WHERE id = ?");
    for (int64_t id = 0; next_row(store, row, &id);)
        while ((int64_t)store->interfaces.count < id) {
            const struct interface *found =
                (int64_t)store->interfaces.count + 1 == id ? salvage_description(store, id) : NULL;
            vector_push(&store->interfaces, found);
        }
    sqlite3_finalize(row);
}

// A process whose row is damaged gets no pid, which marks its packs as suspect, and an identity of its own.
static void salvage_processes(struct store *store)
{
    sqlite3_stmt *row = select_checked(database_of(store), "processes", PROCESS_COLUMNS, "", "WHERE id = ?");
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
    sqlite3_finalize(row);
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
    database_bind(database_of(store), row, "i", id);
    struct stored_pack stored = step_despite_damage(store, row) ? pack_in_row(store, row) : (struct stored_pack){0};
    if (!store_read_row(store, store->context_count + 1, &first, &store->arena, &error)) {
        salvage_note(salvage, error.message);
        return false;
    }
    stored = (struct stored_pack){id, first.process, .hash = stored.hash};
    map_put(&salvage->suspect_packs, (uint64_t)id, true);
    struct buffer data = {0};
    (void)store_read_pack_data(store, &stored, &data, &error);
    struct pack pack = {0};
    bool decoded = pack_decode(&pack, first.process, data.bytes, data.size, &error);
    stored.count = (uint32_t)MIN(MIN(pack.contexts.count, MAX_PACK_CONTEXTS), last - store->context_count);
    pack_free(&pack);
    buffer_free(&data);
    if (decoded)
        add_pack(store, stored);
    return decoded;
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
    sqlite3_stmt *row = select_checked(database_of(store), "totals", TOTALS_COLUMNS, "", "");
    bool intact = step_despite_damage(store, row) && sqlite3_column_int(row, 0);
    int64_t contexts = intact ? sqlite3_column_int64(row, 1) : 0;
    store->placement_rows = intact ? sqlite3_column_int64(row, 3) : 0;
    sqlite3_finalize(row);
    if (intact)
        return (uint32_t)contexts;
    row = select_checked(database_of(store), "contexts", CONTEXT_COLUMNS, "", "WHERE id = ?");
    for (int64_t id = 0; next_row(store, row, &id);)
        contexts = sqlite3_column_int(row, 0) ? id : contexts;
    sqlite3_finalize(row);
    row = database_prepare(database_of(store), "SELECT id FROM placements WHERE id = ?");
    while (next_row(store, row, &store->placement_rows))
        continue;
    sqlite3_finalize(row);
    return (uint32_t)contexts;
}

static void salvage_packs(struct salvage *salvage, struct store *store)
{
    uint32_t total = salvage_totals(store);
    sqlite3_stmt *row = select_checked(database_of(store), "packs", PACK_COLUMNS, "", "WHERE id = ?");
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
    sqlite3_finalize(row);
}

// One damaged inner page can hide many packs.
static bool finds_every_pack(struct store *store, struct error *error)
{
    sqlite3_stmt *row = database_prepare(database_of(store), "SELECT 1 FROM pack_data WHERE id = ?");
    bool found = true;
    vector_each (stored, &store->packs) {
        database_bind(database_of(store), row, "i", stored->id);
        found = found && (step_despite_damage(store, row) ||
                          fail(error, "%s is damaged: its table of packs lacks some", store->path));
    }
    sqlite3_finalize(row);
    return found;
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

// Returns whether all of them do.
static bool keep_those_that_match(struct salvage *salvage, struct store *store, const struct stored_pack *stored,
                                  struct pack *pack, bool data_is_intact)
{
    struct arena arena = {0};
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
    arena_free(&arena);
    return all;
}

void salvage_pack(struct salvage *salvage, struct store *store, const struct stored_pack *stored, struct pack *pack)
{
    struct error error;
    struct buffer data = {0};
    bool intact = store_read_pack_data(store, stored, &data, &error), suspect = salvage_suspects(salvage, stored);
    if (!intact)
        salvage_note(salvage, error.message);
    bool decoded = stored->process->interface && pack_decode(pack, stored->process, data.bytes, data.size, &error);
    buffer_free(&data);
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
