// Keeps rows in SQLite and totals in memory.
#include "diff/results/results.h"

#include "diff/results/outline.h"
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

// In the order of `insert_row`.
void results_row_columns(struct buffer *out)
{
    buffer_text(out,
                "collection, context, size, name, tier, min_opts, hash, result, matches, reasons, failure, borrowed,"
                " clean, findings, invalid_ranges, samples, samples_on_changes");
    for (enum side_index side = BASE; side < SIDES; side++) {
        buffer_printf(out, ", %s_result, %s_instructions", side_name(side), side_name(side));
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            buffer_printf(out, ", %s_%s", side_name(side), metric_name(metric));
    }
    buffer_text(out, ", code_bytes, no_code, miss_query, miss_kind, example_rank");
}

static void create_tables(struct results *results)
{
    struct buffer sql = {0};
    // The schema is all ours, and some versions of SQLite let only a trusted one read JSON.
    buffer_text(&sql, "PRAGMA trusted_schema = ON; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                      "CREATE TABLE attachments(collection, context, kind, data);"
                      "CREATE TABLE functions(name, base, diff); CREATE TABLE rows(");
    results_row_columns(&sql);
    buffer_text(&sql, ")");
    struct database *database = &results->database;
    database_run(database, buffer_string(&sql));
    int64_t columns = database_number(database, "SELECT count(*) FROM pragma_table_info('rows')");
    results->insert_row = results_prepare_insert(database, "rows", (size_t)columns);
    results->insert_attachment = results_prepare_insert(database, "attachments", 4);
    buffer_free(&sql);
}

static void collection_path(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    const struct results *results = sqlite3_user_data(call);
    size_t collection = MIN((size_t)sqlite3_value_int64(values[0]), results->collections.count - 1);
    sqlite3_result_text(call, results->collections.items[collection].path, -1, SQLITE_STATIC);
}

bool results_open(struct results *results, const struct output_paths *paths, struct error *error)
{
    struct database *database = &results->database;
    results->paths = *paths;
    if (paths->results && !output_paths_open(paths, &results->file, paths->results, 0600, error))
        return false;
    const char *path = results->file.temporary;
    if (paths->results && !path && !is_standard_output(paths->results))
        return fail(error, "-results: %s is not a regular file", paths->results);
    if (database_open(database, path ? path : "", path ? paths->results : "the temporary file of results",
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE))
        sqlite3_create_function(database->handle, "collection_path", 1, SQLITE_UTF8, results, collection_path, NULL,
                                NULL);
    create_tables(results);
    return database_check(database, error);
}

// A JIT that skips a method says nothing of its code, unless it is the one that compiled it when it was recorded.
static bool is_compared(const struct row *row)
{
    return row_result(row) == RESULT_SUCCESS || row->facts.reasons || row->facts.match == MATCH_MISMATCHED;
}

// The size of the base's code, or where it made none of the recorded code. 0 where neither is known.
static uint32_t code_bytes(const struct row *row)
{
    uint32_t base = row->facts.sides[BASE].summary.metrics[METRIC_CODE_BYTES];
    return base ? base : row->recorded_bytes;
}

static void tally_contexts(struct totals *totals, const struct row *row)
{
    const struct row_facts *facts = &row->facts;
    enum result result = row_result(row);
    bool compared = is_compared(row), inconclusive = !compared && result != RESULT_ERROR;
    totals->compared += compared;
    totals->differing += facts->reasons != 0;
    totals->missed += result == RESULT_MISS;
    totals->skipped += result == RESULT_SKIPPED && !compared;
    totals->failed += result == RESULT_ERROR;
    totals->failed_in_base += facts->sides[BASE].result == RESULT_ERROR;
    totals->failed_in_diff += facts->sides[DIFF].result == RESULT_ERROR;
    totals->matching += compared && facts->match == MATCH_YES;
    totals->not_matching += compared && facts->match >= MATCH_NO;
    totals->mismatched += facts->match == MATCH_MISMATCHED;
    totals->cached += facts->sides[BASE].known;
    totals->without_code += row_is_without_code(row);
    totals->rejected += row_is_without_code(row) && facts->sides[BASE].summary.outcome == OUTCOME_REJECTED;
    totals->tried_bytes += code_bytes(row);
    totals->inconclusive_bytes += inconclusive ? code_bytes(row) : 0;
    totals->of_unknown_size += inconclusive && !code_bytes(row);
}

static void tally_findings_and_samples(struct totals *totals, const struct row *row)
{
    const struct row_facts *facts = &row->facts;
    totals->with_debug_findings += row_findings(row) != 0;
    totals->invalid_debug_ranges += facts->debug.invalid;
    totals->slipped_debug_edges += facts->debug.slips;
    totals->debug_edges_checked += facts->debug.checked;
    totals->debug_edges_not_checked += facts->debug.not_checked;
    totals->samples += facts->profile.samples;
    totals->samples_not_compared += is_compared(row) ? 0 : facts->profile.samples;
    totals->samples_in_diffs += facts->reasons ? facts->profile.samples : 0;
    totals->samples_on_changes += facts->profile.on_changes;
    totals->samples_unmapped += facts->profile.unmapped ? facts->profile.samples : 0;
}

static void tally(struct results *results, const struct row *row)
{
    const struct row_facts *facts = &row->facts;
    struct collection_results *collection = &results->collections.items[facts->collection];
    struct totals *totals = &collection->totals[tier_is_min_opts(facts->tier)];
    tally_contexts(totals, row);
    for (enum side_index side = BASE; side < SIDES; side++) {
        totals->borrowed_answers += facts->sides[side].borrowed;
        totals->made_up_answers += facts->sides[side].made_up;
    }
    tally_findings_and_samples(totals, row);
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

// A statement, and how many of its parameters are bound.
struct binder {
    sqlite3_stmt *statement;
    int count;
};

static void bind_number(struct binder *binder, uint64_t number)
{
    sqlite3_bind_int64(binder->statement, ++binder->count, (int64_t)number);
}

static void bind_text(struct binder *binder, const char *text)
{
    sqlite3_bind_text(binder->statement, ++binder->count, text, -1, SQLITE_STATIC);
}

static void bind_side(struct binder *binder, const struct side_result *side)
{
    bind_text(binder, result_name(side->result));
    bind_number(binder, side->instructions);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        bind_number(binder, side->summary.metrics[metric]);
}

static void insert_row(struct results *results, const struct row *row)
{
    const struct row_facts *facts = &row->facts;
    struct buffer reasons = {0};
    diff_reasons_text(&reasons, facts->reasons);
    struct hash_text hash = hash_text(row->hash);
    struct binder *insert = &(struct binder){results->insert_row, 0};
    sqlite3_reset(insert->statement);
    bind_number(insert, facts->collection);
    bind_number(insert, facts->context);
    bind_number(insert, facts->size);
    bind_text(insert, row->name);
    bind_text(insert, tier_name(facts->tier));
    bind_number(insert, tier_is_min_opts(facts->tier));
    bind_text(insert, hash.digits);
    bind_text(insert, result_name(row_result(row)));
    bind_text(insert, !is_compared(row) || !facts->match ? NULL : facts->match == MATCH_YES ? "True" : "False");
    bind_text(insert, buffer_string(&reasons));
    bind_text(insert, row->failure);
    bind_number(insert, (uint64_t)facts->sides[BASE].borrowed + facts->sides[DIFF].borrowed);
    bind_number(insert, row_is_clean(row));
    bind_number(insert, row_findings(row));
    bind_number(insert, facts->debug.invalid);
    bind_number(insert, facts->profile.samples);
    bind_number(insert, facts->profile.on_changes);
    if (facts->profile.unmapped)
        sqlite3_bind_null(insert->statement, insert->count);
    bind_side(insert, &facts->sides[BASE]);
    bind_side(insert, &facts->sides[DIFF]);
    bind_number(insert, code_bytes(row));
    bind_text(insert, row->no_code);
    bind_text(insert, row->miss_query);
    bind_text(insert, row->miss_kind);
    bind_number(insert, row_example_rank(row));
    database_step(&results->database, insert->statement);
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
    return results->paths.details || results->paths.results || !row_is_clean(row) || row->facts.profile.samples ||
           row_is_without_code(row);
}

static bool is_either(const char *kind, const char *base, const char *diff)
{
    return strcmp(kind, base) == 0 || strcmp(kind, diff) == 0;
}

bool results_add_row(struct results *results, const struct row *row, struct error *error)
{
    const struct row_facts *facts = &row->facts;
    tally(results, row);
    if (!results_keep(results, row))
        return true;
    insert_row(results, row);
    arena_reset(&results->scratch);
    vector_each (attachment, &row->attachments) {
        if (is_either(attachment->kind, ATTACHMENT_PRINTED(BASE), ATTACHMENT_PRINTED(DIFF)))
            continue;
        bool thin =
            row_is_clean(row) && is_either(attachment->kind, ATTACHMENT_METRICS(BASE), ATTACHMENT_METRICS(DIFF));
        struct attachment kept = thin ? without_zeroes(*attachment, &results->scratch) : *attachment;
        database_bind(&results->database, results->insert_attachment, "iitb", (int64_t)facts->collection,
                      (int64_t)facts->context, kept.kind, kept.bytes, kept.size);
        database_step(&results->database, results->insert_attachment);
    }
    return database_check(&results->database, error);
}

bool results_finish(struct results *results, struct error *error)
{
    outline_create_views(&results->database);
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
