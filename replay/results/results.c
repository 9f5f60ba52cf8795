// Keeps rows in SQLite and totals in memory.
#include "replay/results/results.h"

#include "diff/verdict.h"

sqlite3_stmt *results_prepare_insert(struct database *database, const char *table, size_t columns)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "INSERT INTO %s VALUES (", table);
    for (size_t i = 0; i < columns; i++)
        buffer_text(&sql, i + 1 < columns ? "?, " : "?)");
    sqlite3_stmt *insert = database_prepare(database, buffer_string(&sql));
    buffer_free(&sql);
    return insert;
}

static void create_tables(struct results *results)
{
    struct buffer sql = {0};
    buffer_text(&sql,
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                "CREATE TABLE attachments(collection, context, kind, data);"
                "CREATE TABLE functions(name, base, diff);"
                "CREATE TABLE rows(collection, context, size, name, tier, min_opts, hash, result, matches, reasons,"
                " failure, borrowed, clean, findings, invalid_ranges, samples, samples_on_changes");
    for (enum side_index side = BASE; side < SIDES; side++) {
        buffer_printf(&sql, ", %s_result, %s_instructions", side_name(side), side_name(side));
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            buffer_printf(&sql, ", %s_%s", side_name(side), metric_name(metric));
    }
    buffer_text(&sql, ")");
    struct database *database = &results->database;
    database_run(database, buffer_string(&sql));
    int64_t columns = database_number(database, "SELECT count(*) FROM pragma_table_info('rows')");
    results->insert_row = results_prepare_insert(database, "rows", (size_t)columns);
    results->insert_attachment = results_prepare_insert(database, "attachments", 4);
    buffer_free(&sql);
}

// With one argument, the collection's path.
static void name_place(sqlite3_context *call, int count, sqlite3_value **values)
{
    const struct results *results = sqlite3_user_data(call);
    size_t collection = MIN((size_t)sqlite3_value_int64(values[0]), results->collections.count - 1);
    const char *name = results->collections.count > 1 ? results_collection_name(results, collection) : "";
    if (count == 1)
        sqlite3_result_text(call, results->collections.items[collection].path, -1, SQLITE_STATIC);
    else
        sqlite3_result_text(call, sqlite3_mprintf("%s#%lld", name, sqlite3_value_int64(values[1])), -1, sqlite3_free);
}

bool results_begin(struct results *results, struct error *error)
{
    struct database *database = &results->database;
    const char *path = options.results;
    if (path && !(check_output_path(path, error) && new_file_open(&results->file, path, 0600, error)))
        return false;
    if (path && !results->file.temporary)
        return fail(error, "-results: %s is not a regular file", path);
    if (database_open(database, path ? results->file.temporary : "", path ? path : "the temporary file of results",
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) {
        sqlite3_create_function(database->handle, "collection_path", 1, SQLITE_UTF8, results, name_place, NULL, NULL);
        sqlite3_create_function(database->handle, "place", 2, SQLITE_UTF8, results, name_place, NULL, NULL);
    }
    create_tables(results);
    return database_check(database, error);
}

struct hash collection_identity(const struct store *store)
{
    struct hash identity = {0};
    vector_each (pack, &store->packs)
        identity = hash_more(identity, (struct hash[]){pack->hash, pack->process->identity}, 2 * sizeof identity);
    return identity;
}

bool results_create(struct results *results, const char *kind, bool has_diff_columns, const struct workload *workload,
                    const struct sides *sides, struct error *error)
{
    *results = (struct results){
        .kind = kind, .has_diff_columns = has_diff_columns, .keeps_clean_rows = options.details || options.results};
    results->run = run_describe(sides, &results->arena);
    vector_each (collection, &workload->collections)
        arena_push(&results->arena, &results->collections,
                   (struct collection_results){.path = collection->store.path,
                                               .identity = collection_identity(&collection->store),
                                               .selected = collection->selected,
                                               .unfit = collection->unfit});
    vector_each (batch, &workload->batches)
        results->collections.items[batch->collection].taken += batch->positions.count;
    return results_begin(results, error);
}

static void tally_findings_and_heat(struct totals *totals, const struct row *row, bool compared)
{
    const struct row_facts *facts = &row->facts;
    totals->with_debug_findings += row_findings(row) != 0;
    totals->invalid_debug_ranges += facts->debug.invalid;
    totals->slipped_debug_edges += facts->debug.slips;
    totals->debug_edges_checked += facts->debug.checked;
    totals->debug_edges_not_checked += facts->debug.not_checked;
    totals->samples += facts->heat.samples;
    totals->samples_not_compared += compared ? 0 : facts->heat.samples;
    totals->samples_in_diffs += facts->reasons ? facts->heat.samples : 0;
    totals->samples_on_changes += facts->heat.on_changes;
    totals->samples_unmapped += facts->heat.unmapped ? facts->heat.samples : 0;
}

static void tally(struct results *results, const struct row *row)
{
    const struct row_facts *facts = &row->facts;
    struct collection_results *collection = &results->collections.items[facts->collection];
    struct totals *totals = &collection->totals[tier_is_min_opts(facts->tier)];
    enum result result = row_result(row);
    bool compared = result == RESULT_SUCCESS || facts->reasons;
    totals->compared += compared;
    totals->differing += facts->reasons != 0;
    totals->missed += result == RESULT_MISS;
    totals->failed += result == RESULT_ERROR;
    totals->skipped += result == RESULT_SKIPPED && !compared;
    totals->matching += facts->match == MATCH_YES;
    totals->not_matching += facts->match >= MATCH_NO;
    totals->broken += facts->match == MATCH_BROKEN;
    totals->known += facts->sides[BASE].known;
    for (enum side_index side = BASE; side < SIDES; side++) {
        totals->borrowed_answers += facts->sides[side].borrowed;
        totals->made_up_answers += facts->sides[side].made_up;
    }
    tally_findings_and_heat(totals, row, compared);
    if (!row_is_measured(row))
        return;
    reported_add_row(&collection->reported[tier_is_min_opts(facts->tier)], row, &results->arena);
    for (enum side_index side = BASE; side < SIDES; side++) {
        totals->instructions[side] += facts->sides[side].instructions;
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            totals->metrics[side][metric] += facts->sides[side].summary.metrics[metric];
    }
    uint32_t base = facts->sides[BASE].summary.metrics[METRIC_CODE_BYTES],
             diff = facts->sides[DIFF].summary.metrics[METRIC_CODE_BYTES];
    totals->improved += facts->reasons && diff < base;
    totals->regressed += facts->reasons && diff > base;
}

static void insert_row(struct results *results, const struct row *row, const struct context_row *stored)
{
    static const char *const matches[] = {NULL, "True", "False", "False"};
    const struct row_facts *facts = &row->facts;
    struct buffer reasons = {0};
    diff_reasons_text(&reasons, facts->reasons);
    struct hash_text hash = hash_text(stored->hash);
    sqlite3_stmt *insert = results->insert_row;
    const char *types = "iiittitttttiiiiii";
    database_bind(
        &results->database, insert, types, (int64_t)facts->collection, (int64_t)facts->context, (int64_t)facts->size,
        stored->name, tier_name(facts->tier), (int64_t)tier_is_min_opts(facts->tier), hash.digits,
        result_name(row_result(row)), matches[facts->match % COUNT_OF(matches)], buffer_string(&reasons), row->failure,
        (int64_t)facts->sides[BASE].borrowed + facts->sides[DIFF].borrowed, (int64_t)row_is_clean(row),
        (int64_t)row_findings(row), (int64_t)facts->debug.invalid, facts->heat.samples, facts->heat.on_changes);
    int column = (int)strlen(types);
    if (facts->heat.unmapped)
        sqlite3_bind_null(insert, column);
    for (enum side_index side = BASE; side < SIDES; side++) {
        sqlite3_bind_text(insert, ++column, result_name(facts->sides[side].result), -1, SQLITE_STATIC);
        sqlite3_bind_int64(insert, ++column, (int64_t)facts->sides[side].instructions);
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            sqlite3_bind_int64(insert, ++column, facts->sides[side].summary.metrics[metric]);
    }
    database_step(&results->database, insert);
    buffer_free(&reasons);
}

// Most of what a JIT reports for a method is zeroes, which a clean row does without.
static struct attachment without_zeroes(struct attachment metrics, struct arena *arena)
{
    uint8_t *kept = arena_new(arena, uint8_t, metrics.size);
    struct reader reader = reader_of(metrics.bytes, metrics.size);
    struct reported_metric metric;
    size_t size = 0;
    for (const uint8_t *start = reader.next; reported_next(&reader, &metric); start = reader.next) {
        size_t length = metric.value != 0 ? (size_t)(reader.next - start) : 0;
        copy_bytes(kept + size, start, length);
        size += length;
    }
    return (struct attachment){metrics.kind, kept, size};
}

bool results_keep(const struct results *results, const struct row *row)
{
    return results->keeps_clean_rows || !row_is_clean(row) || row->facts.heat.samples;
}

bool results_add(struct results *results, const struct row *row, struct store *store, struct error *error)
{
    const struct row_facts *facts = &row->facts;
    tally(results, row);
    if (!results_keep(results, row))
        return true;
    struct context_row stored;
    arena_reset(&results->scratch);
    if (!store_read_row(store, facts->context, &stored, &results->scratch, error))
        return false;
    insert_row(results, row, &stored);
    vector_each (attachment, &row->attachments) {
        if (ends_with(attachment->kind, " printed"))
            continue;
        bool thin = ends_with(attachment->kind, " metrics") && row_is_clean(row);
        struct attachment kept = thin ? without_zeroes(*attachment, &results->scratch) : *attachment;
        database_bind(&results->database, results->insert_attachment, "iitb", (int64_t)facts->collection,
                      (int64_t)facts->context, kept.kind, kept.bytes, kept.size);
        database_step(&results->database, results->insert_attachment);
    }
    return database_check(&results->database, error);
}

bool results_finish(struct results *results, struct error *error)
{
    database_run(&results->database, "CREATE UNIQUE INDEX rows_in_order ON rows(collection, context);"
                                     "CREATE INDEX attachments_by_row ON attachments(collection, context); COMMIT");
    return database_check(&results->database, error);
}

void results_close(struct results *results)
{
    database_close(&results->database);
    new_file_discard(&results->file);
    arena_free(&results->arena);
    arena_free(&results->scratch);
}
