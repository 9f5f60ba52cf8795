// Saves and loads the run's description, its collections and its totals. One function for each table does both.
#include "diff/results/results_file.h"

#include <inttypes.h>

enum {
    RESULTS_APPLICATION_ID = 0x52504c52,
    RESULTS_FORMAT = 2,
};

// A table that is being saved from some variables, or loaded into them.
struct table {
    struct results *results;
    const char *name;
    const struct field *fields;
    sqlite3_stmt *select; // NULL while saving.
};

static struct table open_table(struct results *results, bool saving, const char *name, const struct field *fields)
{
    struct arena *arena = &results->arena;
    struct table table = {results, name, fields, NULL};
    if (saving)
        results_create_table(results, name, fields);
    else
        table.select = database_prepare(
            &results->database, arena_printf(arena, "SELECT %s FROM %s", fields_names(fields, "", arena), name));
    return table;
}

static void save(const struct table *table)
{
    results_insert(table->results, table->name, table->fields);
}

// Loads the next row, if the table is being loaded and has one.
static bool load(const struct table *table)
{
    if (!table->select || !database_step(&table->results->database, table->select))
        return false;
    fields_load(table->select, table->fields, &table->results->arena);
    return true;
}

// Each of these returns whether what it loaded makes sense.

#define PROFILE_FIELD(name) FIELD(#name, run->profile.name),

static bool transfer_run(struct results *results, bool saving)
{
    struct run_description *run = &results->run;
    // clang-format off
    struct table table = open_table(results, saving, "run", FIELDS(
        FIELD("version", run->version), FIELD("kind", results->kind),
        FIELD("has_diff_columns", results->has_diff_columns), FIELD("command", run->command),
        FIELD("selection", run->selection), FIELD("selection_hash", run->selection_hash),
        FIELD("verb_options", run->verb_options), FIELD("private_copy", run->private_copy),
        FIELD("borrows", run->borrows), FIELD("ignores_stored_config", run->ignores_stored_config),
        FIELD("rebase", run->rebase), FIELD("miss_limit", run->miss_limit), FIELD("shard", run->shard),
        FIELD("shards", run->shards), FIELD("checks_debug", run->checks_debug)));
    // clang-format on
    struct table profile = open_table(results, saving, "profile", FIELDS(PROFILE_COUNTS(PROFILE_FIELD){0}));
    if (saving) {
        save(&table);
        save(&profile);
    }
    return saving || (load(&table) && load(&profile) && run->shard <= run->shards && !run->shard == !run->shards);
}

static bool transfer_sides(struct results *results, bool saving)
{
    struct run_description *run = &results->run;
    uint64_t number = 0;
    struct side_description side = {0};
    struct table table = open_table(results, saving, "sides",
                                    FIELDS(FIELD("side", number), FIELD("jit", side.jit), FIELD("hash", side.content),
                                           FIELD("file_hash", side.file)));
    for (; saving && number < run->side_count; number++) {
        side = run->sides[number];
        save(&table);
    }
    while (load(&table)) {
        if (number != run->side_count || number == SIDES)
            return false;
        run->sides[run->side_count++] = side;
    }
    return run->side_count > run->private_copy;
}

static bool transfer_settings(struct results *results, bool saving)
{
    struct run_description *run = &results->run;
    uint64_t side = 0;
    struct setting setting = {0};
    struct table table = open_table(results, saving, "settings",
                                    FIELDS(FIELD("side", side), FIELD("name", setting.name),
                                           FIELD("value", setting.value), FIELD("forced", setting.forced)));
    for (; saving && side < run->side_count; side++) {
        vector_each (item, &run->sides[side].settings) {
            setting = *item;
            save(&table);
        }
    }
    while (load(&table) && side < run->side_count)
        arena_push(&results->arena, &run->sides[side].settings, setting);
    return saving || side < run->side_count;
}

static bool transfer_interface_files(struct results *results, bool saving)
{
    word_list *paths = &results->run.interface_files;
    const char *path = NULL;
    struct table table = open_table(results, saving, "interface_files", FIELDS(FIELD("path", path)));
    for (size_t i = 0; saving && i < paths->count; i++) {
        path = paths->items[i];
        save(&table);
    }
    while (load(&table))
        arena_push(&results->arena, paths, path);
    return true;
}

static bool transfer_collections(struct results *results, bool saving)
{
    uint64_t number = 0;
    struct collection_results collection = {0};
    struct table table =
        open_table(results, saving, "collections",
                   FIELDS(FIELD("collection", number), FIELD("path", collection.path),
                          FIELD("identity", collection.identity), FIELD("selected", collection.selected),
                          FIELD("taken", collection.taken), FIELD("unfit", collection.left_out)));
    for (; saving && number < results->collections.count; number++) {
        collection = results->collections.items[number];
        save(&table);
    }
    while (load(&table)) {
        if (number != results->collections.count)
            return false;
        arena_push(&results->arena, &results->collections, collection);
    }
    return results->collections.count;
}

#define COUNT_FIELD_AS(name, column) FIELD(column, totals.name),
#define COUNT_FIELD(name) COUNT_FIELD_AS(name, #name)
#define METRIC_FIELDS(metric, name) \
    FIELD("base_" name, totals.metrics[BASE][metric]), FIELD("diff_" name, totals.metrics[DIFF][metric]),

static bool transfer_totals(struct results *results, bool saving)
{
    struct collection_results *collections = results->collections.items;
    uint64_t number = 0, count = results->collections.count;
    bool min_opts = false;
    struct totals totals = {0};
    struct metric_total metric = {0};
    // clang-format off
    struct table table = open_table(results, saving, "totals", FIELDS(
        FIELD("collection", number), FIELD("min_opts", min_opts),
        COUNTS(COUNT_FIELD, COUNT_FIELD_AS) METRICS(METRIC_FIELDS)
        FIELD("base_instructions", totals.instructions[BASE]), FIELD("diff_instructions", totals.instructions[DIFF])));
    struct table jit_metrics = open_table(results, saving, "reported", FIELDS(
        FIELD("collection", number), FIELD("min_opts", min_opts), FIELD("name", metric.name),
        FIELD("base", metric.sums[BASE]), FIELD("diff", metric.sums[DIFF])));
    // clang-format on
    for (size_t i = 0; saving && i < 2 * count; i++) {
        number = i / 2;
        min_opts = i % 2;
        totals = collections[number].totals[min_opts];
        save(&table);
        vector_each (item, &collections[number].jit_metrics[min_opts]) {
            metric = *item;
            save(&jit_metrics);
        }
    }
    while (load(&table) && number < count)
        collections[number].totals[min_opts] = totals;
    while (number < count && load(&jit_metrics) && number < count)
        arena_push(&results->arena, &collections[number].jit_metrics[min_opts], metric);
    return number < count;
}

static bool transfer(struct results *results, bool saving)
{
    return transfer_run(results, saving) && transfer_sides(results, saving) && transfer_settings(results, saving) &&
           transfer_interface_files(results, saving) && transfer_collections(results, saving) &&
           transfer_totals(results, saving);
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
    transfer(results, true);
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
    sqlite3_stmt *counts = database_prepare(
        &results->database, "SELECT count(*), sum(collection BETWEEN 0 AND ? - 1), sum(reason_bits != 0),"
                            " sum(result = 'Miss'), sum(result = 'Error') FROM rows");
    fields_bind(counts, FIELDS(NUMBER("collections", results->collections.count)));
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
        database_run(database, format_1_views);
    return (format >= 1 && format <= RESULTS_FORMAT) ||
           fail(error, "%s has results format %" PRId64 ", and this replay reads up to format %d", path, format,
                RESULTS_FORMAT);
}

bool results_load(struct results *results, const char *path, struct error *error)
{
    *results = (struct results){0};
    if (!results_file_open(&results->database, path, error))
        return false;
    bool sound = transfer(results, false) && totals_fit_rows(results);
    return database_check(&results->database, error) &&
           (sound || fail(error, "%s is damaged: its tables contradict each other; run it again", path));
}
