// Checks that results files belong together, and takes their union. Only one file is open at a time.
#include "diff/results/results_file.h"

#include <inttypes.h>

enum {
    MISSING_SHARDS_NAMED = 8,
};

// The loaded results files of one run. Their databases are closed.
typedef VECTOR(struct results) shard_list;
typedef VECTOR(shard_list) run_list;

static size_t collections_in_common(const struct results *a, const struct results *b, bool in_same_place)
{
    size_t count = 0;
    for (size_t i = 0; i < a->collections.count; i++)
        for (size_t k = 0; k < b->collections.count; k++)
            count += (i == k || !in_same_place) &&
                     hash_equal(a->collections.items[i].identity, b->collections.items[k].identity);
    return count;
}

// What keeps two results that share a collection from being shards of one run, or NULL.
static const char *shard_difference(const struct results *a, const struct results *b)
{
    if (a->collections.count != b->collections.count || collections_in_common(a, b, true) != a->collections.count)
        return "collections, or their order";
    for (size_t i = 0; i < a->collections.count; i++)
        if (a->collections.items[i].selected != b->collections.items[i].selected)
            return "selection of contexts";
    if (memcmp(&a->run.profile, &b->run.profile, sizeof a->run.profile) != 0)
        return "profile";
    return a->run.shards != b->run.shards ? "number of shards" : NULL;
}

static bool check_alike(const struct results *a, const struct results *b, const char *difference, struct error *error)
{
    return !difference || fail(error, "%s and %s are not of one run: they differ in their %s", a->paths.results,
                               b->paths.results, difference);
}

// Adds the file to the run that has any of its collections, or else to a new run.
static bool load_shard(run_list *runs, const char *path, struct error *error)
{
    struct results shard;
    bool loaded = results_load(&shard, path, error);
    database_close(&shard.database);
    shard_list *run = vector_find(other, runs, collections_in_common(other->items, &shard, false));
    if (!run) {
        vector_push(runs, (shard_list){0});
        run = &runs->items[runs->count - 1];
    }
    vector_push(run, shard);
    if (!loaded)
        return false;
    const struct results *first = runs->items[0].items;
    const char *difference =
        strcmp(first->kind, shard.kind) != 0 ? "kind of run" : run_difference(&first->run, &shard.run);
    return check_alike(first, &shard, difference, error) &&
           check_alike(run->items, &shard, shard_difference(run->items, &shard), error);
}

static int by_shard(const void *a, const void *b)
{
    return COMPARE(((const struct results *)a)->run.shard, ((const struct results *)b)->run.shard);
}

static bool fail_as_incomplete(const shard_list *shards, struct error *error)
{
    uint64_t count = shards->items->run.shards, missing = count - shards->count, named = 0;
    LOCAL_BUFFER(list);
    for (size_t index = 1, at = 0; named < MIN(missing, MISSING_SHARDS_NAMED); index++) {
        if (at < shards->count && shards->items[at].run.shard == index)
            at++;
        else
            buffer_printf(&list, "%s%zu/%" PRIu64, named++ ? ", " : "", index, count);
    }
    return fail(error, "the results for %s lack %s %s%s", shards->items->collections.items[0].path,
                missing > 1 ? "shards" : "shard", buffer_string(&list), missing > named ? " and more" : "");
}

// Sorts the shards, and checks that each is there once.
static bool check_shards(shard_list *shards, struct error *error)
{
    vector_sort(shards, by_shard);
    uint64_t count = shards->items->run.shards;
    for (const struct results *shard = shards->items + 1; shard < shards->items + shards->count; shard++) {
        const char *earlier = shard[-1].paths.results, *path = shard->paths.results;
        if (!shard->run.shard)
            return fail(error, "%s and %s both hold the whole run; name only one", earlier, path);
        if (shard->run.shard == shard[-1].run.shard)
            return fail(error, "%s and %s are both shard %" PRIu64 "/%" PRIu64 "; name only one", earlier, path,
                        shard->run.shard, count);
    }
    return shards->count >= count || fail_as_incomplete(shards, error);
}

// Copies into each table of the merged results, and adds the offset to the numbers of collections.
static void copy_tables(struct database *to, struct database *from, size_t offset)
{
    sqlite3_stmt *table = database_prepare(
        to, "SELECT printf('SELECT %s FROM %s', group_concat(c.name || iif(c.name = 'collection', ' + ' || ?, '')), "
            "t.name),"
            " printf('INSERT INTO %s(%s) VALUES (%s)', t.name, group_concat(c.name), group_concat('?'))"
            " FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name");
    database_bind(to, table, "i", (int64_t)offset);
    while (query_next(to, table)) {
        sqlite3_stmt *row = database_prepare(from, column_text(table, 0));
        LOCAL_STATEMENT(insert) = database_prepare(to, column_text(table, 1));
        while (!to->failed && query_next(from, row)) {
            sqlite3_reset(insert);
            for (int i = 0; i < sqlite3_column_count(row); i++)
                sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
            database_step(to, insert);
        }
    }
}

static bool add_shard(struct results *merged, const struct results *shard, size_t offset, struct error *error)
{
    struct collection_results *sum = merged->collections.items + offset;
    vector_each (collection, &shard->collections) {
        sum->taken += collection->taken;
        for (size_t i = 0; i < COUNT_OF(sum->totals); i++) {
            totals_add(&sum->totals[i], &collection->totals[i]);
            jit_metrics_add_totals(&sum->jit_metrics[i], &collection->jit_metrics[i], &merged->arena);
        }
        sum++;
    }
    struct database from;
    bool opened = results_file_open(&from, shard->paths.results, error);
    copy_tables(&merged->database, &from, offset);
    database_close(&from);
    return opened && database_check(&from, error) && database_check(&merged->database, error);
}

// The runs read one trace, each against its own collections.
static void add_profile(struct profile_counts *sum, const struct profile_counts *more)
{
#define X(name) sum->name += more->name;
    PROFILE_COUNTS(X)
#undef X
    sum->samples = more->samples;
    sum->map_lines = more->map_lines;
}

static bool add_run(struct results *merged, const shard_list *shards, struct error *error)
{
    size_t offset = merged->collections.count;
    add_profile(&merged->run.profile, &shards->items->run.profile);
    vector_each (collection, &shards->items->collections)
        arena_push(&merged->arena, &merged->collections,
                   (struct collection_results){.path = arena_string(&merged->arena, collection->path),
                                               .identity = collection->identity,
                                               .selected = collection->selected,
                                               .left_out = collection->left_out});
    vector_each (shard, shards)
        if (!add_shard(merged, shard, offset, error))
            return false;
    for (size_t i = offset; i < merged->collections.count; i++)
        if (merged->collections.items[i].taken != merged->collections.items[i].selected)
            return fail(error, "the shards do not cover the contexts of %s; run them again",
                        merged->collections.items[i].path);
    return true;
}

// Merged or relocated results get the command that would make them in a single run.
static void restate_command(struct results *results)
{
    results->run.command = results_command(results, NULL, results->run.selection, ALL_COLLECTIONS);
}

static bool merge(struct results *merged, run_list *runs, const word_list *paths, const struct output_paths *outputs,
                  struct error *error)
{
    vector_each (path, paths)
        if (!load_shard(runs, *path, error))
            return false;
    if (!runs->items)
        return fail(error, "there are no results files to merge");
    vector_each (shards, runs)
        if (!check_shards(shards, error))
            return false;
    struct results *first = runs->items[0].items;
    *merged = (struct results){
        .kind = first->kind, .run = first->run, .has_diff_columns = first->has_diff_columns, .arena = first->arena};
    first->arena = (struct arena){0};
    merged->run.shard = merged->run.shards = 0;
    merged->run.profile = (struct profile_counts){0};
    if (!results_open(merged, outputs, error))
        return false;
    vector_each (shards, runs)
        if (!add_run(merged, shards, error))
            return false;
    if (paths->count > 1 || first->run.shards)
        restate_command(merged);
    return results_finish(merged, error);
}

bool results_merge(struct results *merged, const word_list *paths, const struct output_paths *outputs,
                   struct error *error)
{
    *merged = (struct results){0};
    run_list runs = {0};
    bool done = merge(merged, &runs, paths, outputs, error);
    vector_each (shards, &runs) {
        vector_each (shard, shards)
            results_close(shard);
        vector_free(shards);
    }
    vector_free(&runs);
    return done;
}

bool results_relocate(struct results *results, const char *path, struct hash identity, struct error *error)
{
    struct run_description *run = &results->run;
    bool found = false;
    // Two sides may be copies of one file, which then take the paths in the order given. A private copy has the base's.
    for (struct side_description *side = run->sides; side < run->sides + run->side_count; side++) {
        if (found ? run->private_copy : !side->relocated && hash_equal(side->file, identity)) {
            side->jit = path;
            side->relocated = found = true;
        }
    }
    vector_each (collection, &results->collections) {
        if (hash_equal(collection->identity, identity)) {
            collection->path = path;
            found = true;
        }
    }
    restate_command(results);
    return found || fail(error, "%s is no JIT or collection of these results", path);
}
