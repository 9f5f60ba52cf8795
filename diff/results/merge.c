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
    size_t family; // The first part that is of the same collections.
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

static bool find_family(struct parts *parts, struct part *part, struct error *error)
{
    const struct results *first = &parts->items[0].results;
    const char *difference =
        strcmp(first->kind, part->results.kind) != 0 ? "kind of run" : run_difference(&first->run, &part->results.run);
    if (difference)
        return fail_as_mismatched(parts->items, part, difference, error);
    const struct part *relative = parts->items;
    while (relative < part && !collections_in_common(&relative->results, &part->results, false))
        relative++;
    part->family = (size_t)(relative - parts->items);
    difference = shard_difference(&relative->results, &part->results);
    return !difference || fail_as_mismatched(relative, part, difference, error);
}

static int by_family_and_shard(const void *a, const void *b)
{
    const struct part *first = a, *second = b;
    uint64_t left = first->results.run.shard, right = second->results.run.shard;
    return first->family != second->family ? (first->family > second->family) - (first->family < second->family)
                                           : (left > right) - (left < right);
}

static bool fail_as_incomplete(const struct parts *family, struct error *error)
{
    const struct results *first = &family->items[0].results;
    uint64_t count = first->run.shards, missing = count - family->count, named = 0;
    struct buffer list = {0};
    for (size_t index = 1, at = 0; named < MIN(missing, MISSING_SHARDS_NAMED); index++) {
        if (at < family->count && family->items[at].results.run.shard == index)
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
static bool check_family(const struct parts *family, struct error *error)
{
    uint64_t shards = family->items[0].results.run.shards;
    for (const struct part *part = family->items + 1; part < family->items + family->count; part++) {
        uint64_t index = part->results.run.shard;
        if (!index)
            return fail(error, "%s and %s both hold the whole run; name only one", part[-1].path, part->path);
        if (index == part[-1].results.run.shard)
            return fail(error, "%s and %s are both shard %" PRIu64 "/%" PRIu64 "; name only one", part[-1].path,
                        part->path, index, shards);
    }
    return family->count >= shards || fail_as_incomplete(family, error);
}

// Where `numbered`, the first column is the collection's number.
static void copy_table(struct database *to, struct database *from, const char *columns, const char *table,
                       bool numbered, int64_t offset)
{
    char *sql = sqlite3_mprintf("SELECT %s FROM %s", columns, table);
    sqlite3_stmt *row = database_prepare(from, sql);
    int count = sqlite3_column_count(row);
    sqlite3_stmt *insert = row ? results_prepare_insert(to, table, (size_t)count) : NULL;
    while (!to->failed && database_step(from, row)) {
        sqlite3_reset(insert);
        for (int i = 0; i < count; i++)
            sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
        if (numbered)
            sqlite3_bind_int64(insert, 1, (uint32_t)sqlite3_column_int64(row, 0) + offset);
        database_step(to, insert);
    }
    sqlite3_finalize(insert);
    sqlite3_finalize(row);
    sqlite3_free(sql);
}

static bool add_part(struct results *merged, struct part *part, size_t offset, struct error *error)
{
    struct collection_results *sum = merged->collections.items + offset;
    vector_each (collection, &part->results.collections) {
        sum->taken += collection->taken;
        for (size_t i = 0; i < COUNT_OF(sum->totals); i++) {
            totals_add(&sum->totals[i], &collection->totals[i]);
            reported_add_totals(&sum->reported[i], &collection->reported[i], &merged->arena);
        }
        sum++;
    }
    struct database from;
    struct buffer columns = {0};
    results_row_columns(&columns);
    bool opened = results_file_open(&from, part->path, error);
    copy_table(&merged->database, &from, arena_take(&merged->arena, &columns), "rows", true, (int64_t)offset);
    copy_table(&merged->database, &from, "*", "attachments", true, (int64_t)offset);
    copy_table(&merged->database, &from, "*", "functions", false, 0);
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

static bool add_family(struct results *merged, const struct parts *family, struct error *error)
{
    size_t offset = merged->collections.count;
    add_profile(&merged->run.profile, &family->items[0].results.run.profile);
    vector_each (collection, &family->items[0].results.collections)
        arena_push(&merged->arena, &merged->collections,
                   (struct collection_results){.path = arena_string(&merged->arena, collection->path),
                                               .identity = collection->identity,
                                               .selected = collection->selected,
                                               .left_out = collection->left_out});
    vector_each (part, family)
        if (!add_part(merged, part, offset, error))
            return false;
    for (size_t i = offset; i < merged->collections.count; i++)
        if (merged->collections.items[i].taken != merged->collections.items[i].selected)
            return fail(error, "the shards do not cover the contexts of %s; run them again",
                        merged->collections.items[i].path);
    return true;
}

static struct parts family_at(const struct parts *parts, size_t first)
{
    struct parts family = {parts->items + first, 1};
    while (first + family.count < parts->count && family.items[family.count].family == family.items[0].family)
        family.count++;
    return family;
}

static bool load_parts(struct parts *parts, const word_list *paths, struct error *error)
{
    vector_each (path, paths) {
        struct part *part = &parts->items[parts->count++];
        part->path = *path;
        bool loaded = results_load(&part->results, *path, error);
        database_close(&part->results.database);
        if (!loaded || !find_family(parts, part, error))
            return false;
    }
    qsort(parts->items, parts->count, sizeof *parts->items, by_family_and_shard);
    for (size_t first = 0; first < parts->count; first += family_at(parts, first).count) {
        struct parts family = family_at(parts, first);
        if (!check_family(&family, error))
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
    for (size_t at = 0; at < parts->count; at += family_at(parts, at).count) {
        struct parts family = family_at(parts, at);
        if (!add_family(merged, &family, error))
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
            if (run->private_copy)
                run->sides[DIFF] =
                    (struct side_description){path, side->content, file, run->sides[DIFF].settings, true};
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
