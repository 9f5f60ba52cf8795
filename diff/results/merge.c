// Checks that results files belong together, and takes their union. Only one file is open at a time.
#include "diff/results/merge.h"

#include "diff/results/results_file.h"

#include <inttypes.h>

enum {
    MISSING_SHARDS_NAMED = 8,
};

struct part {
    const char *path;
    struct results results;
    size_t run; // The first part that is a shard of the same run.
};

struct parts {
    struct part *items;
    size_t count;
};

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

static bool fail_as_mismatched(const struct part *a, const struct part *b, const char *difference, struct error *error)
{
    return fail(error, "%s and %s are not of one run: they differ in their %s", a->path, b->path, difference);
}

static bool find_run(struct parts *parts, struct part *part, struct error *error)
{
    const struct results *first = &parts->items[0].results;
    const char *difference =
        strcmp(first->kind, part->results.kind) != 0 ? "kind of run" : run_difference(&first->run, &part->results.run);
    if (difference)
        return fail_as_mismatched(parts->items, part, difference, error);
    const struct part *earlier = parts->items;
    while (earlier < part && !collections_in_common(&earlier->results, &part->results, false))
        earlier++;
    part->run = (size_t)(earlier - parts->items);
    difference = shard_difference(&earlier->results, &part->results);
    return !difference || fail_as_mismatched(earlier, part, difference, error);
}

static int by_run_and_shard(const void *a, const void *b)
{
    const struct part *first = a, *second = b;
    uint64_t left = first->results.run.shard, right = second->results.run.shard;
    return first->run != second->run ? (first->run > second->run) - (first->run < second->run)
                                     : (left > right) - (left < right);
}

static bool fail_as_incomplete(const struct parts *shards, struct error *error)
{
    const struct results *first = &shards->items[0].results;
    uint64_t count = first->run.shards, missing = count - shards->count, named = 0;
    struct buffer list = {0};
    for (size_t index = 1, at = 0; named < MIN(missing, MISSING_SHARDS_NAMED); index++) {
        if (at < shards->count && shards->items[at].results.run.shard == index)
            at++;
        else
            buffer_printf(&list, "%s%zu/%" PRIu64, named++ ? ", " : "", index, count);
    }
    fail(error, "the results for %s lack %s %s%s", first->collections.items[0].path, missing > 1 ? "shards" : "shard",
         buffer_string(&list), missing > named ? " and more" : "");
    buffer_free(&list);
    return false;
}

// The parts are in the order of their shards.
static bool check_shards(const struct parts *shards, struct error *error)
{
    uint64_t count = shards->items[0].results.run.shards;
    for (const struct part *part = shards->items + 1; part < shards->items + shards->count; part++) {
        uint64_t index = part->results.run.shard;
        if (!index)
            return fail(error, "%s and %s both hold the whole run; name only one", part[-1].path, part->path);
        if (index == part[-1].results.run.shard)
            return fail(error, "%s and %s are both shard %" PRIu64 "/%" PRIu64 "; name only one", part[-1].path,
                        part->path, index, count);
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
    fields_bind(table, FIELDS(NUMBER("offset", offset)));
    while (query_next(to, table)) {
        sqlite3_stmt *row = database_prepare(from, column_text(table, 0)),
                     *insert = database_prepare(to, column_text(table, 1));
        while (!to->failed && query_next(from, row)) {
            sqlite3_reset(insert);
            for (int i = 0; i < sqlite3_column_count(row); i++)
                sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
            database_step(to, insert);
        }
        sqlite3_finalize(insert);
    }
}

static bool add_part(struct results *merged, struct part *part, size_t offset, struct error *error)
{
    struct collection_results *sum = merged->collections.items + offset;
    vector_each (collection, &part->results.collections) {
        sum->taken += collection->taken;
        for (size_t i = 0; i < COUNT_OF(sum->totals); i++) {
            totals_add(&sum->totals[i], &collection->totals[i]);
            jit_metrics_add_totals(&sum->jit_metrics[i], &collection->jit_metrics[i], &merged->arena);
        }
        sum++;
    }
    struct database from;
    bool opened = results_file_open(&from, part->path, error);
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

static bool add_run(struct results *merged, const struct parts *shards, struct error *error)
{
    size_t offset = merged->collections.count;
    add_profile(&merged->run.profile, &shards->items[0].results.run.profile);
    vector_each (collection, &shards->items[0].results.collections)
        arena_push(&merged->arena, &merged->collections,
                   (struct collection_results){.path = arena_string(&merged->arena, collection->path),
                                               .identity = collection->identity,
                                               .selected = collection->selected,
                                               .left_out = collection->left_out});
    vector_each (part, shards)
        if (!add_part(merged, part, offset, error))
            return false;
    for (size_t i = offset; i < merged->collections.count; i++)
        if (merged->collections.items[i].taken != merged->collections.items[i].selected)
            return fail(error, "the shards do not cover the contexts of %s; run them again",
                        merged->collections.items[i].path);
    return true;
}

static struct parts shards_at(const struct parts *parts, size_t first)
{
    struct parts shards = {parts->items + first, 1};
    while (first + shards.count < parts->count && shards.items[shards.count].run == shards.items[0].run)
        shards.count++;
    return shards;
}

static bool load_parts(struct parts *parts, const word_list *paths, struct error *error)
{
    vector_each (path, paths) {
        struct part *part = &parts->items[parts->count++];
        part->path = *path;
        bool loaded = results_load(&part->results, *path, error);
        database_close(&part->results.database);
        if (!loaded || !find_run(parts, part, error))
            return false;
    }
    qsort(parts->items, parts->count, sizeof *parts->items, by_run_and_shard);
    for (size_t first = 0; first < parts->count; first += shards_at(parts, first).count) {
        struct parts shards = shards_at(parts, first);
        if (!check_shards(&shards, error))
            return false;
    }
    return true;
}

// No one command made merged results, so they get the one that would have.
static void restate_command(struct results *results)
{
    results->run.command = results_command(results, NULL, results->run.selection, ALL_COLLECTIONS);
}

static bool join(struct results *merged, struct parts *parts, const struct output_paths *outputs, struct error *error)
{
    struct results *first = &parts->items[0].results;
    *merged = (struct results){
        .kind = first->kind, .run = first->run, .has_diff_columns = first->has_diff_columns, .arena = first->arena};
    first->arena = (struct arena){0};
    merged->run.shard = merged->run.shards = 0;
    merged->run.profile = (struct profile_counts){0};
    if (!results_open(merged, outputs, error))
        return false;
    for (size_t at = 0; at < parts->count; at += shards_at(parts, at).count) {
        struct parts shards = shards_at(parts, at);
        if (!add_run(merged, &shards, error))
            return false;
    }
    if (parts->count > 1 || first->run.shards)
        restate_command(merged);
    return results_finish(merged, error);
}

bool results_merge(struct results *merged, const word_list *paths, const struct output_paths *outputs,
                   struct error *error)
{
    *merged = (struct results){0};
    struct parts parts = {allocate_zeroed(paths->count, sizeof *parts.items), 0};
    bool done = load_parts(&parts, paths, error) && join(merged, &parts, outputs, error);
    vector_each (part, &parts)
        results_close(&part->results);
    free(parts.items);
    return done;
}

// Two sides may be copies of one file, which then take the paths in the order given.
static bool relocate_jit(struct results *results, const char *path, struct hash file)
{
    struct run_description *run = &results->run;
    for (size_t i = 0; i < run->side_count; i++) {
        struct side_description *side = &run->sides[i];
        if (!side->relocated && hash_equal(side->file, file)) {
            side->jit = path;
            side->relocated = true;
            if (run->private_copy) {
                run->sides[DIFF].jit = path;
                run->sides[DIFF].relocated = true;
            }
            return true;
        }
    }
    return false;
}

bool results_relocate(struct results *results, const char *path, struct hash identity, struct error *error)
{
    bool found = relocate_jit(results, path, identity);
    vector_each (collection, &results->collections) {
        if (hash_equal(collection->identity, identity)) {
            collection->path = path;
            found = true;
        }
    }
    restate_command(results);
    return found || fail(error, "%s is no JIT or collection of these results", path);
}
