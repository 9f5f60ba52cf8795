// Checks what opening a store has not: SQLite's own structure, each pack, each row against the context that it
// describes, and the placements.
#include "collections/store/internal.h"

#include "jitiface/context/walk.h"

struct verifier {
    struct store *store;
    void (*report)(void *state, const char *damage);
    void *state;
    uint64_t count;
    struct error error;
    struct pack pack;
    struct map indices; // By the low half of the hash.
    struct arena arena;
};

static bool expect(struct verifier *verifier, bool holds)
{
    if (!holds) {
        verifier->count++;
        verifier->report(verifier->state, verifier->error.message);
    }
    return holds;
}

bool pack_check(const struct pack *pack, const struct process *process, struct error *error)
{
    vector_each (entry, &pack->entries)
        if (!entry_is_well_formed(process->interface, *entry))
            return fail(error, "an entry does not fit the description");
    vector_each (context, &pack->contexts) {
        struct context request = {process, context->entries, .count = MIN(context->count, 1)};
        if (!context_check(&request, error))
            return fail_within(error, "a context");
    }
    return true;
}

bool store_read_checked_pack(struct store *store, const struct stored_pack *stored, struct pack *pack,
                             struct error *error)
{
    return store_read_pack(store, stored, pack, error) &&
           (pack_check(pack, stored->process, error) || fail_in_pack(store, stored, error));
}

// Each statement gives a row for each damage, with its description.
static void verify_by(struct verifier *verifier, const char *sql)
{
    struct database *database = database_of(verifier->store);
    LOCAL_STATEMENT(row) = database_prepare(database, sql);
    while (database_step(database, row))
        expect(verifier, fail(&verifier->error, "%s is damaged: %s", database->name, column_text(row, 0)));
    expect(verifier, database_check(database, &verifier->error));
}

// A change that SQLite accepts, as to a column's type, would alter what a later recording stores.
static void verify_schema(struct verifier *verifier)
{
    struct database *database = database_of(verifier->store);
    int64_t intact = database_execute(
        database, "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND instr(?, sql || ';') > 0", "t",
        store_schema);
    expect(verifier, database_check(database, &verifier->error) &&
                         (intact == STORE_TABLES ||
                          fail(&verifier->error, "%s is damaged: its schema has changed", database->name)));
}

// 0.1.0 called a compile instrumented only where it allocated counters.
static enum tier without_instrumentation(enum tier tier)
{
    bool instrumented = tier == TIER_0_INSTRUMENTED || tier == TIER_1_INSTRUMENTED || tier == TIER_1_OSR_INSTRUMENTED;
    return instrumented ? tier - 1 : tier;
}

// What the row and the context disagree on, or NULL.
static const char *disagreement(const struct context_row *row, const struct context *context)
{
    struct context described = *context;
    context_describe(&described);
    if (!hash_equal(row->hash, context_hash(context)))
        return "hash";
    if (row->process != context->process)
        return "process";
    if (strcmp(row->tier, tier_name(context->tier)) != 0 ||
        (context->tier != described.tier && context->tier != without_instrumentation(described.tier)))
        return "tier";
    if (row->il_size != context_il_size(context) || row->code_size != context->recorded.metrics[METRIC_CODE_BYTES])
        return "sizes";
    return NULL;
}

// `context` is NULL where its pack is damaged.
static bool verify_row(struct verifier *verifier, uint32_t index, const struct context *context)
{
    struct store *store = verifier->store;
    struct context_row row;
    if (!store_read_row(store, index, &row, &verifier->arena, &verifier->error))
        return false;
    const char *field = context ? disagreement(&row, context) : NULL;
    if (field)
        return fail(&verifier->error, "%s is damaged: context %u and its row disagree on its %s", store->path, index,
                    field);
    uint32_t twin = (uint32_t)map_get(&verifier->indices, row.hash.low);
    map_put(&verifier->indices, row.hash.low, index);
    return !twin || fail(&verifier->error, "%s is damaged: contexts %u and %u have one hash", store->path, twin, index);
}

static void verify_pack(struct verifier *verifier, const struct stored_pack *stored)
{
    struct store *store = verifier->store;
    struct pack *pack = &verifier->pack;
    store_lock(store);
    bool intact = expect(verifier, store_read_checked_pack(store, stored, pack, &verifier->error));
    arena_reset(&verifier->arena);
    for (uint32_t i = 0; i < stored->count; i++)
        expect(verifier, verify_row(verifier, stored->first + i, intact ? &pack->contexts.items[i] : NULL));
    store_unlock(store);
}

uint64_t store_verify(struct store *store, void (*report)(void *state, const char *damage), void *state)
{
    struct verifier verifier = {store, report, .state = state};
    vector_each (stored, &store->packs)
        verify_pack(&verifier, stored);
    expect(&verifier, store_read_placements(store, NULL, NULL, &verifier.error));
    verify_schema(&verifier);
    verify_by(&verifier, "SELECT 'its tables have other numbers of rows than its totals say' FROM totals WHERE"
                         " (contexts, packs, placements, 1) != ((SELECT count(*) FROM contexts),"
                         " (SELECT count(*) FROM pack_data), (SELECT count(*) FROM placements),"
                         " (SELECT count(*) FROM totals))");
    verify_by(&verifier, "SELECT replace(replace(integrity_check, '*** in database main ***' || char(10), ''),"
                         " char(10), '; ') FROM pragma_integrity_check(5) WHERE integrity_check != 'ok'");
    pack_free(&verifier.pack);
    map_free(&verifier.indices);
    arena_free(&verifier.arena);
    return verifier.count;
}
