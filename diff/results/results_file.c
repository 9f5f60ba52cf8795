// Saves and loads the run's description, its collections and its totals.
#include "diff/results/results_file.h"

#include <inttypes.h>

enum {
    RESULTS_APPLICATION_ID = 0x52504c52,
    RESULTS_FORMAT = 2,
};

// The columns of each table, which serve both to save a row from variables and to load one into them.
// clang-format off
#define RUN_FIELDS(results, run) FIELDS( \
    FIELD("version", run->version), FIELD("kind", results->kind), \
    FIELD("has_diff_columns", results->has_diff_columns), FIELD("command", run->command), \
    FIELD("selection", run->selection), FIELD("selection_hash", run->selection_hash), \
    FIELD("verb_options", run->verb_options), FIELD("private_copy", run->private_copy), \
    FIELD("borrows", run->borrows), FIELD("ignores_stored_config", run->ignores_stored_config), \
    FIELD("rebase", run->rebase), FIELD("miss_limit", run->miss_limit), FIELD("shard", run->shard), \
    FIELD("shards", run->shards), FIELD("checks_debug", run->checks_debug))
#define PROFILE_FIELD(name) FIELD(#name, run->profile.name),
#define PROFILE_FIELDS FIELDS(PROFILE_COUNTS(PROFILE_FIELD) {0})
#define SIDE_FIELDS(number, side) FIELDS( \
    FIELD("side", number), FIELD("jit", side.jit), FIELD("hash", side.content), FIELD("file_hash", side.file))
#define SETTING_FIELDS(side, setting) FIELDS( \
    FIELD("side", side), FIELD("name", setting.name), FIELD("value", setting.value), FIELD("forced", setting.forced))
#define COLLECTION_FIELDS(number, it) FIELDS( \
    FIELD("collection", number), FIELD("path", it.path), FIELD("identity", it.identity), \
    FIELD("selected", it.selected), FIELD("taken", it.taken), FIELD("unfit", it.left_out))
#define COUNT_FIELD_AS(name, column) FIELD(column, totals.name),
#define COUNT_FIELD(name) COUNT_FIELD_AS(name, #name)
#define METRIC_FIELDS(metric, name) \
    FIELD("base_" name, totals.metrics[BASE][metric]), FIELD("diff_" name, totals.metrics[DIFF][metric]),
#define TOTALS_FIELDS(number, min_opts) FIELDS( \
    FIELD("collection", number), FIELD("min_opts", min_opts), COUNTS(COUNT_FIELD, COUNT_FIELD_AS) \
    METRICS(METRIC_FIELDS) FIELD("base_instructions", totals.instructions[BASE]), \
    FIELD("diff_instructions", totals.instructions[DIFF]))
#define JIT_METRIC_FIELDS(number, min_opts, metric) FIELDS( \
    FIELD("collection", number), FIELD("min_opts", min_opts), FIELD("name", metric.name), \
    FIELD("base", metric.sums[BASE]), FIELD("diff", metric.sums[DIFF]))
// clang-format on

// The other tables always get a row, and that creates them.
static const char tables_that_may_be_empty[] = "CREATE TABLE settings(side, name, value, forced);"
                                               "CREATE TABLE interface_files(path);"
                                               "CREATE TABLE reported(collection, min_opts, name, base, diff)";

static void save_tables(struct results *results)
{
    struct run_description *run = &results->run;
    database_run(&results->database, tables_that_may_be_empty);
    results_insert(results, "run", RUN_FIELDS(results, run));
    results_insert(results, "profile", PROFILE_FIELDS);
    for (uint64_t side = BASE; side < run->side_count; side++) {
        results_insert(results, "sides", SIDE_FIELDS(side, run->sides[side]));
        vector_each (setting, &run->sides[side].settings)
            results_insert(results, "settings", SETTING_FIELDS(side, (*setting)));
    }
    vector_each (path, &run->interface_files)
        results_insert(results, "interface_files", FIELDS(FIELD("path", *path)));
    for (uint64_t i = 0; i < results->collections.count; i++) {
        struct collection_results collection = results->collections.items[i];
        results_insert(results, "collections", COLLECTION_FIELDS(i, collection));
        for (uint64_t min_opts = 0; min_opts < COUNT_OF(collection.totals); min_opts++) {
            struct totals totals = collection.totals[min_opts];
            results_insert(results, "totals", TOTALS_FIELDS(i, min_opts));
            vector_each (metric, &collection.jit_metrics[min_opts])
                results_insert(results, "reported", JIT_METRIC_FIELDS(i, min_opts, (*metric)));
        }
    }
}

// Loads the table's next row, or returns false after the last. `*query` is NULL before the first.
static bool load_next(struct results *results, sqlite3_stmt **query, const char *table, const struct field *fields)
{
    struct arena *arena = &results->arena;
    if (!*query)
        *query = database_prepare(&results->database,
                                  arena_printf(arena, "SELECT %s FROM %s", fields_names(fields, "", arena), table));
    if (!query_next(&results->database, *query))
        return false;
    fields_load(*query, fields, arena);
    return true;
}

// This and the next return whether what they loaded makes sense.
static bool load_run(struct results *results)
{
    struct run_description *run = &results->run;
    sqlite3_stmt *runs = NULL, *profiles = NULL, *sides = NULL, *settings = NULL, *paths = NULL;
    if (!load_next(results, &runs, "run", RUN_FIELDS(results, run)) ||
        !load_next(results, &profiles, "profile", PROFILE_FIELDS))
        return false;
    uint64_t number = 0;
    for (struct side_description side = {0}; load_next(results, &sides, "sides", SIDE_FIELDS(number, side));) {
        if (number != run->side_count || number == SIDES)
            return false;
        run->sides[run->side_count++] = side;
    }
    for (struct setting setting = {0}; load_next(results, &settings, "settings", SETTING_FIELDS(number, setting));) {
        if (number >= run->side_count)
            return false;
        arena_push(&results->arena, &run->sides[number].settings, setting);
    }
    for (const char *path = NULL; load_next(results, &paths, "interface_files", FIELDS(FIELD("path", path)));)
        arena_push(&results->arena, &run->interface_files, path);
    return run->shard <= run->shards && !run->shard == !run->shards && run->side_count > run->private_copy;
}

static bool load_collections(struct results *results)
{
    sqlite3_stmt *collections = NULL, *counts = NULL, *metrics = NULL;
    uint64_t number = 0;
    bool min_opts = false;
    struct collection_results collection = {0};
    while (load_next(results, &collections, "collections", COLLECTION_FIELDS(number, collection))) {
        if (number != results->collections.count)
            return false;
        arena_push(&results->arena, &results->collections, collection);
    }
    for (struct totals totals = {0}; load_next(results, &counts, "totals", TOTALS_FIELDS(number, min_opts));) {
        if (number >= results->collections.count)
            return false;
        results->collections.items[number].totals[min_opts] = totals;
    }
    struct metric_total metric = {0};
    while (load_next(results, &metrics, "reported", JIT_METRIC_FIELDS(number, min_opts, metric))) {
        if (number >= results->collections.count)
            return false;
        arena_push(&results->arena, &results->collections.items[number].jit_metrics[min_opts], metric);
    }
    return results->collections.count;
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
    save_tables(results);
    database_run(&results->database,
                 arena_printf(&results->arena, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                              RESULTS_APPLICATION_ID, RESULTS_FORMAT));
    return database_check(&results->database, error) && (results->file.temporary || copy_out(results, error)) &&
           new_file_commit(&results->file, error);
}

// A verdict comes from the totals and a report from the rows, so the two must agree.
static bool totals_fit_rows(struct results *results)
{
    struct totals totals = results_totals(results);
    uint64_t expected[] = {totals_tried(&totals), totals_tried(&totals), totals.differing, totals.missed,
                           totals.failed};
    LOCAL_STATEMENT(counts) = database_prepare(
        &results->database, "SELECT count(*), sum(collection BETWEEN 0 AND ? - 1), sum(reason_bits != 0),"
                            " sum(result = 'Miss'), sum(result = 'Error') FROM rows");
    database_bind(&results->database, counts, "i", (int64_t)results->collections.count);
    bool fit = database_step(&results->database, counts);
    for (int i = 0; fit && i < (int)COUNT_OF(expected); i++)
        fit = (uint64_t)sqlite3_column_int64(counts, i) == expected[i];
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
        database_run(database, format_1_views);
    return (format >= 1 && format <= RESULTS_FORMAT) ||
           fail(error, "%s has results format %" PRId64 ", and this replay reads up to format %d", path, format,
                RESULTS_FORMAT);
}

bool results_load(struct results *results, const char *path, struct error *error)
{
    *results = (struct results){.paths.results = path};
    if (!results_file_open(&results->database, path, error))
        return false;
    bool sound = load_run(results) && load_collections(results) && totals_fit_rows(results);
    return database_check(&results->database, error) &&
           (sound || fail(error, "%s is damaged: its tables contradict each other; run it again", path));
}
