// Saves and loads the description, the collections and the totals.
#include "diff/results/results_file.h"

#include "diff/results/format_1.h"

#include <inttypes.h>

enum {
    RESULTS_APPLICATION_ID = 0x52504c52,
    RESULTS_FORMAT = 2,
    TOTALS_KEY_COLUMNS = 2,
};

// In the order of `struct totals`, after the key.
static void totals_columns(struct buffer *out)
{
    buffer_text(out, "collection, min_opts");
    for (const char *const *name = tally_names; *name; name++)
        buffer_printf(out, ", %s", *name);
    for (enum side_index side = BASE; side < SIDES; side++)
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            buffer_printf(out, ", %s_%s", side_name(side), metric_name(metric));
    buffer_text(out, ", base_instructions, diff_instructions");
}

static void create_tables(struct database *database)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "PRAGMA application_id = %d; PRAGMA user_version = %d;", RESULTS_APPLICATION_ID,
                  RESULTS_FORMAT);
    buffer_text(&sql, "CREATE TABLE run(version, kind, has_diff_columns, command, selection, selection_hash,"
                      " verb_options, private_copy, borrows, ignores_stored_config, rebase, miss_limit, shard, shards,"
                      " checks_debug);"
                      "CREATE TABLE sides(side, jit, hash, file_hash);"
                      "CREATE TABLE settings(side, name, value, forced);"
                      "CREATE TABLE interface_files(path);"
                      "CREATE TABLE collections(collection, path, identity, selected, taken, unfit);"
                      "CREATE TABLE reported(collection, min_opts, name, base, diff);"
                      "CREATE TABLE totals(");
    totals_columns(&sql);
    buffer_text(&sql, "); CREATE TABLE profile(");
#define X(name) buffer_text(&sql, #name ",");
    PROFILE_COUNTS(X)
#undef X
    sql.bytes[sql.size - 1] = ')';
    database_run(database, buffer_string(&sql));
    buffer_free(&sql);
}

#define INSERT(database, table, types, ...) \
    do { \
        sqlite3_stmt *insert = results_prepare_insert(database, table, sizeof(types) - 1); \
        database_bind(database, insert, types, __VA_ARGS__); \
        database_step(database, insert); \
        sqlite3_finalize(insert); \
    } while (0)

static void save_side(struct database *database, int64_t number, const struct side_description *side)
{
    INSERT(database, "sides", "itbb", number, side->jit, &side->content, sizeof side->content, &side->file,
           sizeof side->file);
    vector_each (setting, &side->settings)
        INSERT(database, "settings", "itti", number, setting->name, setting->value, (int64_t)setting->forced);
}

static void save_run(struct results *results)
{
    struct database *database = &results->database;
    const struct run_description *run = &results->run;
    INSERT(database, "run", "ttittbtiiiidiii", run->version, results->kind, (int64_t)results->has_diff_columns,
           run->command, run->selection, &run->selection_hash, sizeof run->selection_hash, run->verb_options,
           (int64_t)run->private_copy, (int64_t)run->borrows, (int64_t)run->ignores_stored_config, run->rebase,
           run->miss_limit, run->shard, run->shards, (int64_t)run->checks_debug);
    sqlite3_stmt *profile = results_prepare_insert(database, "profile", sizeof run->profile / sizeof(uint64_t));
    int column = 0;
#define X(name) sqlite3_bind_int64(profile, ++column, (int64_t)run->profile.name);
    PROFILE_COUNTS(X)
#undef X
    database_step(database, profile);
    sqlite3_finalize(profile);
    for (size_t side = 0; side < run->side_count; side++)
        save_side(database, (int64_t)side, &run->sides[side]);
    vector_each (path, &run->interface_files)
        INSERT(database, "interface_files", "t", *path);
}

static void save_totals(struct database *database, int64_t number, int64_t min_opts,
                        const struct collection_results *collection)
{
    union totals_view view = {collection->totals[min_opts]};
    sqlite3_stmt *totals = results_prepare_insert(database, "totals", TOTALS_KEY_COLUMNS + COUNT_OF(view.numbers));
    database_bind(database, totals, "ii", number, min_opts);
    for (int i = 0; i < (int)COUNT_OF(view.numbers); i++)
        sqlite3_bind_int64(totals, TOTALS_KEY_COLUMNS + 1 + i, (int64_t)view.numbers[i]);
    database_step(database, totals);
    sqlite3_finalize(totals);
    vector_each (total, &collection->reported[min_opts])
        INSERT(database, "reported", "iitdd", number, min_opts, total->name, total->sums[BASE], total->sums[DIFF]);
}

// For the standard output, where SQLite cannot write.
static bool copy_out(struct results *results, struct error *error)
{
    sqlite3_int64 size;
    uint8_t *bytes = sqlite3_serialize(results->database.handle, "main", &size, 0);
    bool written = bytes ? new_file_write(&results->file, &(struct buffer){.bytes = bytes, .size = (size_t)size}, error)
                         : fail(error, "-results: the results are too large for the standard output; name a file");
    sqlite3_free(bytes);
    return written;
}

bool results_save(struct results *results, struct error *error)
{
    if (!results->file.path)
        return true;
    struct database *database = &results->database;
    database_run(database, "BEGIN");
    create_tables(database);
    save_run(results);
    vector_each (collection, &results->collections) {
        int64_t number = collection - results->collections.items;
        INSERT(database, "collections", "itbiii", number, collection->path, &collection->identity,
               sizeof collection->identity, collection->selected, collection->taken, collection->left_out);
        save_totals(database, number, false, collection);
        save_totals(database, number, true, collection);
    }
    database_run(database, "COMMIT");
    return database_check(database, error) && (results->file.temporary || copy_out(results, error)) &&
           new_file_commit(&results->file, error);
}

// Takes a row's columns one after another.
struct columns {
    struct results *results;
    sqlite3_stmt *row;
    int next;
};

static uint64_t next_number(struct columns *columns)
{
    return (uint64_t)sqlite3_column_int64(columns->row, columns->next++);
}

static double next_fraction(struct columns *columns)
{
    return sqlite3_column_double(columns->row, columns->next++);
}

static const char *next_text(struct columns *columns)
{
    return arena_string(&columns->results->arena, column_text(columns->row, columns->next++));
}

static struct hash next_hash(struct columns *columns)
{
    struct hash hash;
    column_copy(columns->row, columns->next++, &hash, sizeof hash);
    return hash;
}

// Each of these reads one row, and returns whether it makes sense.

static bool load_run(struct results *results, struct columns *columns)
{
    struct run_description *run = &results->run;
    run->version = next_text(columns);
    results->kind = next_text(columns);
    results->has_diff_columns = next_number(columns);
    run->command = next_text(columns);
    run->selection = next_text(columns);
    run->selection_hash = next_hash(columns);
    run->verb_options = next_text(columns);
    run->private_copy = next_number(columns);
    run->borrows = next_number(columns);
    run->ignores_stored_config = next_number(columns);
    run->rebase = next_number(columns);
    run->miss_limit = next_fraction(columns);
    run->shard = next_number(columns);
    run->shards = next_number(columns);
    run->checks_debug = next_number(columns);
    return run->shard <= run->shards && !run->shard == !run->shards;
}

static bool load_profile(struct results *results, struct columns *columns)
{
#define X(name) results->run.profile.name = next_number(columns);
    PROFILE_COUNTS(X)
#undef X
    return true;
}

static bool load_side(struct results *results, struct columns *columns)
{
    if (next_number(columns) != results->run.side_count || results->run.side_count == SIDES)
        return false;
    struct side_description *side = &results->run.sides[results->run.side_count++];
    side->jit = next_text(columns);
    side->content = next_hash(columns);
    side->file = next_hash(columns);
    return true;
}

static bool load_setting(struct results *results, struct columns *columns)
{
    uint64_t side = next_number(columns);
    struct setting setting = {.name = next_text(columns)};
    setting.value = next_text(columns);
    setting.forced = next_number(columns);
    if (side >= results->run.side_count)
        return false;
    arena_push(&results->arena, &results->run.sides[side].settings, setting);
    return true;
}

static bool load_interface_file(struct results *results, struct columns *columns)
{
    const char *path = next_text(columns);
    arena_push(&results->arena, &results->run.interface_files, path);
    return true;
}

static bool load_collection(struct results *results, struct columns *columns)
{
    bool in_order = next_number(columns) == results->collections.count;
    struct collection_results collection = {.path = next_text(columns)};
    collection.identity = next_hash(columns);
    collection.selected = next_number(columns);
    collection.taken = next_number(columns);
    collection.left_out = next_number(columns);
    arena_push(&results->arena, &results->collections, collection);
    return in_order;
}

static bool load_totals(struct results *results, struct columns *columns)
{
    uint64_t collection = next_number(columns), min_opts = next_number(columns);
    union totals_view view;
    for (size_t i = 0; i < COUNT_OF(view.numbers); i++)
        view.numbers[i] = next_number(columns);
    if (collection >= results->collections.count)
        return false;
    results->collections.items[collection].totals[min_opts != 0] = view.totals;
    return true;
}

static bool load_reported(struct results *results, struct columns *columns)
{
    uint64_t collection = next_number(columns), min_opts = next_number(columns);
    struct reported_total total = {.name = next_text(columns)};
    total.sums[BASE] = next_fraction(columns);
    total.sums[DIFF] = next_fraction(columns);
    if (collection >= results->collections.count)
        return false;
    arena_push(&results->arena, &results->collections.items[collection].reported[min_opts != 0], total);
    return true;
}

static bool load_tables(struct results *results)
{
    struct buffer totals = {0};
    totals_columns(&totals);
    const struct {
        const char *sql;
        bool (*load)(struct results *results, struct columns *columns);
    } tables[] = {
        {"SELECT * FROM run", load_run},
        {"SELECT * FROM profile", load_profile},
        {"SELECT * FROM sides", load_side},
        {"SELECT * FROM settings", load_setting},
        {"SELECT * FROM interface_files", load_interface_file},
        {"SELECT * FROM collections", load_collection},
        {arena_printf(&results->arena, "SELECT %s FROM totals", arena_take(&results->arena, &totals)), load_totals},
        {"SELECT * FROM reported", load_reported},
    };
    bool sound = true;
    for (size_t i = 0; sound && i < COUNT_OF(tables); i++) {
        sqlite3_stmt *row = database_prepare(&results->database, tables[i].sql);
        while (sound && database_step(&results->database, row)) {
            struct columns columns = {results, row, 0};
            sound = tables[i].load(results, &columns) && columns.next == sqlite3_column_count(row);
        }
        sqlite3_finalize(row);
    }
    return sound && results->kind && results->run.side_count > results->run.private_copy && results->collections.count;
}

// A verdict comes from the totals and a report from the rows, so the two must tell one story.
static bool totals_fit_rows(struct results *results)
{
    struct totals totals = results_totals(results);
    uint64_t expected[] = {totals_tried(&totals), totals_tried(&totals), totals.differing, totals.missed,
                           totals.failed};
    sqlite3_stmt *counts =
        database_prepare(&results->database, "SELECT count(*), sum(collection BETWEEN 0 AND ? - 1), sum(reasons != ''),"
                                             " sum(result = 'Miss'), sum(result = 'Error') FROM rows");
    database_bind(&results->database, counts, "i", (int64_t)results->collections.count);
    bool fit = database_step(&results->database, counts);
    for (int i = 0; fit && i < (int)COUNT_OF(expected); i++)
        fit = (uint64_t)sqlite3_column_int64(counts, i) == expected[i];
    sqlite3_finalize(counts);
    vector_each (collection, &results->collections)
        fit &= totals_tried(&collection->totals[false]) + totals_tried(&collection->totals[true]) <= collection->taken;
    return fit;
}

bool results_file_open(struct database *database, const char *path, struct error *error)
{
    database_open(database, *path ? path : ".", path, SQLITE_OPEN_READONLY);
    int64_t application = database_number(database, "PRAGMA application_id");
    int64_t format = database_number(database, "PRAGMA user_version");
    bool is_foreign = sqlite3_errcode(database->handle) == SQLITE_NOTADB;
    if (!is_foreign && !database_check(database, error))
        return false;
    if (application != RESULTS_APPLICATION_ID)
        return fail(error, "%s is not a results file; a run writes one with -results FILE.db", path);
    if (format == 1)
        format_1_upgrade(database);
    return (format >= 1 && format <= RESULTS_FORMAT) ||
           fail(error, "%s has results format %" PRId64 ", and this replay reads up to format %d", path, format,
                RESULTS_FORMAT);
}

bool results_load(struct results *results, const char *path, struct error *error)
{
    *results = (struct results){0};
    if (!results_file_open(&results->database, path, error))
        return false;
    bool sound = load_tables(results) && totals_fit_rows(results);
    return database_check(&results->database, error) &&
           (sound || fail(error, "%s is damaged: its tables contradict each other; run it again", path));
}
