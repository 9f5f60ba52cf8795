// Keeps rows in SQLite and totals in memory.
#include "replay/results/results.h"

#include "diff/verdict.h"
#include "support/escape.h"

static void create_tables(struct results *results)
{
    struct buffer sql = {0}, insert = {0};
    buffer_text(&sql,
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                "CREATE TABLE attachments(collection, context, kind, data);"
                "CREATE TABLE rows(collection, context, size, name, tier, min_opts, hash, result, matches, reasons,"
                " failure, borrowed, clean");
    buffer_text(&insert, "INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?");
    for (enum side_index side = BASE; side < SIDES; side++) {
        buffer_printf(&sql, ", %s_result, %s_instructions", side_name(side), side_name(side));
        buffer_text(&insert, ", ?, ?");
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
            buffer_printf(&sql, ", %s_%s", side_name(side), metric_name(metric));
            buffer_text(&insert, ", ?");
        }
    }
    buffer_text(&sql, ")");
    buffer_text(&insert, ")");
    database_run(&results->database, buffer_string(&sql));
    results->insert_row = database_prepare(&results->database, buffer_string(&insert));
    results->insert_attachment = database_prepare(&results->database, "INSERT INTO attachments VALUES (?, ?, ?, ?)");
    buffer_free(&sql);
    buffer_free(&insert);
}

bool results_create(struct results *results, const char *kind, bool has_diff_columns, const struct workload *workload,
                    const struct sides *sides, struct error *error)
{
    *results = (struct results){
        .kind = kind, .has_diff_columns = has_diff_columns, .keeps_clean_rows = options.details || options.results};
    results->run = run_describe(sides, &results->arena);
    vector_each (collection, &workload->collections)
        arena_push(&results->arena, &results->collections,
                   (struct collection_results){.path = collection->store.path, .unfit = collection->unfit});
    vector_each (batch, &workload->batches)
        results->collections.items[batch->collection].taken += batch->positions.count;
    database_open(&results->database, "", "the temporary file of results", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    create_tables(results);
    return database_check(&results->database, error);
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
    if (!compared || facts->reasons & DIFF_OUTCOME)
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
    const char *types = "iiittitttttii";
    database_bind(&results->database, insert, types, (int64_t)facts->collection, (int64_t)facts->context,
                  (int64_t)facts->size, stored->name, tier_name(facts->tier), (int64_t)tier_is_min_opts(facts->tier),
                  hash.digits, result_name(row_result(row)), matches[facts->match % COUNT_OF(matches)],
                  buffer_string(&reasons), row->failure,
                  (int64_t)facts->sides[BASE].borrowed + facts->sides[DIFF].borrowed, (int64_t)row_is_clean(row));
    int column = (int)strlen(types);
    for (enum side_index side = BASE; side < SIDES; side++) {
        sqlite3_bind_text(insert, ++column, result_name(facts->sides[side].result), -1, SQLITE_STATIC);
        sqlite3_bind_int64(insert, ++column, (int64_t)facts->sides[side].instructions);
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            sqlite3_bind_int64(insert, ++column, facts->sides[side].summary.metrics[metric]);
    }
    database_step(&results->database, insert);
    buffer_free(&reasons);
}

bool results_add(struct results *results, const struct row *row, struct store *store, struct error *error)
{
    const struct row_facts *facts = &row->facts;
    tally(results, row);
    if (!results->keeps_clean_rows && row_is_clean(row))
        return true;
    struct context_row stored;
    arena_reset(&results->scratch);
    if (!store_read_row(store, facts->context, &stored, &results->scratch, error))
        return false;
    insert_row(results, row, &stored);
    vector_each (attachment, &row->attachments) {
        if (ends_with(attachment->kind, " printed"))
            continue;
        database_bind(&results->database, results->insert_attachment, "iitb", (int64_t)facts->collection,
                      (int64_t)facts->context, attachment->kind, attachment->bytes, attachment->size);
        database_step(&results->database, results->insert_attachment);
    }
    return database_check(&results->database, error);
}

bool results_finish(struct results *results, struct error *error)
{
    database_run(&results->database, "CREATE INDEX attachments_by_row ON attachments(collection, context); COMMIT");
    return database_check(&results->database, error);
}

void results_close(struct results *results)
{
    database_close(&results->database);
    arena_free(&results->arena);
    arena_free(&results->scratch);
}

struct totals results_totals(const struct results *results)
{
    union {
        struct totals totals;
        uint64_t numbers[sizeof(struct totals) / sizeof(uint64_t)];
    } sum = {0}, part;
    vector_each (collection, &results->collections) {
        for (size_t i = 0; i < COUNT_OF(collection->totals); i++) {
            part.totals = collection->totals[i];
            for (size_t n = 0; n < COUNT_OF(sum.numbers); n++)
                sum.numbers[n] += part.numbers[n];
        }
    }
    return sum.totals;
}

reported_totals results_reported(struct results *results)
{
    reported_totals sum = {0};
    vector_each (collection, &results->collections)
        for (size_t i = 0; i < COUNT_OF(collection->reported); i++)
            reported_add_totals(&sum, &collection->reported[i], &results->arena);
    return sum;
}

uint64_t results_not_tried(const struct results *results)
{
    struct totals totals = results_totals(results);
    uint64_t taken = 0;
    vector_each (collection, &results->collections)
        taken += collection->taken;
    return taken - (totals.compared + totals.missed + totals.failed + totals.skipped);
}

void results_repro(const struct results *results, uint32_t collection, uint32_t context, struct buffer *out)
{
    bool has_verb = strcmp(results->kind, "replay") != 0 && strcmp(results->kind, "asmdiffs") != 0;
    const char *path = results->collections.items[collection].path;
    buffer_text(out, has_verb ? "replay " : "replay");
    if (has_verb)
        escape_shell(out, results->kind);
    run_quote_options(&results->run, out);
    if (context)
        buffer_printf(out, " -c %u", context);
    buffer_text(out, *path == '-' ? " -- " : " ");
    escape_shell(out, path);
}

int results_exit_code(const struct results *results)
{
    struct totals totals = results_totals(results);
    double tried = (double)(totals.compared + totals.missed + totals.failed + totals.skipped);
    double limit = results->run.miss_limit;
    bool too_many_misses = limit >= 0 && 100 * (double)totals.missed > limit * tried;
    if (totals.failed || totals.broken || too_many_misses)
        return EXIT_FAILED;
    return totals.differing ? EXIT_DIFFS : totals.missed ? EXIT_MISSES : EXIT_CLEAN;
}
