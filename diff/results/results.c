// Stores rows in SQLite, and adds up the totals of slices.
#include "diff/results/results.h"

#include "diff/results/sections.h"
#include "diff/verdict.h"

struct insertion {
    const char *table;
    sqlite3_stmt *statement;
};

static void create_table(struct results *results, const char *table, const struct field *fields)
{
    struct arena *arena = &results->arena;
    database_run(&results->database,
                 arena_printf(arena, "CREATE TABLE IF NOT EXISTS %s(%s)", table, fields_names(fields, "", arena)));
}

static sqlite3_stmt *insertion_for(struct results *results, const char *table, const struct field *fields)
{
    vector_each (insertion, &results->insertions)
        if (strcmp(insertion->table, table) == 0)
            return insertion->statement;
    create_table(results, table, fields);
    struct arena *arena = &results->arena;
    sqlite3_stmt *statement = database_prepare(&results->database, arena_printf(arena, "INSERT INTO %s(%s) VALUES (%s)",
                                                                                table, fields_names(fields, "", arena),
                                                                                fields_names(fields, ":", arena)));
    arena_push(arena, &results->insertions, (struct insertion){arena_string(arena, table), statement});
    return statement;
}

void results_insert(struct results *results, const char *table, const struct field *fields)
{
    sqlite3_stmt *statement = insertion_for(results, table, fields);
    sqlite3_reset(statement);
    for (int i = 0; statement && fields[i].name; i++)
        field_bind(statement, i + 1, &fields[i]);
    database_step(&results->database, statement);
}

#define METRIC_FIELDS(metric, name) \
    NUMBER("base_" name, base->summary.metrics[metric]), NUMBER("diff_" name, diff->summary.metrics[metric]),

// Defines the table `rows`. `put` is `create_table` or `results_insert`.
static void put_row(struct results *results, const struct row *row,
                    void (*put)(struct results *results, const char *table, const struct field *fields))
{
    const struct row_facts *facts = &row->facts;
    const struct side_result *base = &facts->sides[BASE], *diff = &facts->sides[DIFF];
    LOCAL_BUFFER(reasons);
    diff_reasons_text(&reasons, facts->reasons);
    struct hash_text hash = hash_text(row->hash);
    const char *matches = facts->match == MATCH_YES ? "True" : "False";
    struct row_miss miss = row_result(row) == RESULT_MISS ? row->miss : (struct row_miss){0};
    uint64_t on_changes = facts->profile.on_changes;
    // clang-format off
    put(results, "rows", FIELDS(
        ROW_KEY(row), NUMBER("size", facts->size), TEXT("name", row->name), TEXT("tier", tier_name(facts->tier)),
        NUMBER("min_opts", tier_is_min_opts(facts->tier)), TEXT("hash", hash.digits),
        TEXT("result", result_name(row_result(row))), NUMBER("clean", row_is_clean(row)),
        TEXT("matches", row_is_compared(row) && facts->match ? matches : NULL),
        NUMBER("reason_bits", facts->reasons), TEXT("reasons", facts->reasons ? buffer_string(&reasons) : ""),
        TEXT("failure", row->failure), TEXT("no_code", row->no_code),
        TEXT("miss_query", miss.query), TEXT("miss_kind", miss.kind), TEXT("miss_callee", miss.callee),
        NUMBER("borrowed", (uint64_t)base->borrowed + diff->borrowed),
        NUMBER("findings", row_findings(row)), NUMBER("invalid_ranges", facts->debug.invalid),
        NUMBER("samples", facts->profile.samples),
        {"samples_on_changes", FIELD_NUMBER, facts->profile.unmapped ? NULL : &on_changes},
        TEXT("base_result", result_name(base->result)), TEXT("diff_result", result_name(diff->result)),
        NUMBER("base_instructions", base->instructions), NUMBER("diff_instructions", diff->instructions),
        METRICS(METRIC_FIELDS)
        NUMBER("code_bytes", row_code_bytes(row)), NUMBER("example_rank", row_example_rank(row))));
    // clang-format on
}

// One transaction lasts until the file is saved.
bool results_open(struct results *results, const struct output_paths *paths, struct error *error)
{
    struct database *database = &results->database;
    results->paths = *paths;
    if (paths->results && !output_paths_open(paths, &results->file, paths->results, 0600, error))
        return false;
    const char *path = results->file.temporary;
    if (paths->results && !path && !is_standard_output(paths->results))
        return fail(error, "-results: %s is not a regular file", paths->results);
    database_open(database, path ? path : "", path ? paths->results : "the temporary file of results",
                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    database_run(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                           "CREATE TABLE attachments(collection, context, kind, data)");
    put_row(results, &(struct row){0}, create_table);
    for (const struct section_source *const *source = section_sources; *source; source++)
        database_run(database, (*source)->tables);
    return database_check(database, error);
}

bool results_keep(const struct results *results, const struct row *row)
{
    return results->paths.details || results->paths.results || !row_is_clean(row) || row->facts.profile.samples ||
           row_is_without_code(row);
}

static bool is_either(const char *kind, const char *first, const char *second)
{
    return strcmp(kind, first) == 0 || strcmp(kind, second) == 0;
}

static void store_attachment(struct results *results, const struct row *row, const struct attachment *attachment)
{
    const char *kind = attachment->kind;
    if (is_either(kind, ATTACHMENT_PRINTED(BASE), ATTACHMENT_PRINTED(DIFF)) || strcmp(kind, ATTACHMENT_COVERAGE) == 0)
        return;
    struct reader data = reader_of(attachment->bytes, attachment->size);
    if (row_is_clean(row) && is_either(kind, ATTACHMENT_METRICS(BASE), ATTACHMENT_METRICS(DIFF)))
        data = jit_metrics_without_zeroes(data, &results->scratch);
    if (attachment->is_record)
        results_insert(results, kind, fields_read(data, &results->scratch));
    else
        results_insert(results, "attachments", FIELDS(ROW_KEY(row), TEXT("kind", kind), FIELD("data", data)));
}

bool results_add_row(struct results *results, const struct row *row, struct error *error)
{
    struct collection_results *collection = &results->collections.items[row->facts.collection];
    bool min_opts = tier_is_min_opts(row->facts.tier);
    totals_add_row(&collection->totals[min_opts], row);
    for (enum side_index side = BASE; side < SIDES && row_is_measured(row); side++) {
        const struct attachment *metrics = row_attachment(row, ATTACHMENT_METRICS(side));
        if (metrics)
            jit_metrics_add(&collection->jit_metrics[min_opts], side, reader_of(metrics->bytes, metrics->size),
                            &results->arena);
    }
    if (!results_keep(results, row))
        return true;
    put_row(results, row, results_insert);
    arena_reset(&results->scratch);
    vector_each (attachment, &row->attachments)
        store_attachment(results, row, attachment);
    return database_check(&results->database, error);
}

bool results_finish(struct results *results, struct error *error)
{
    database_run(&results->database, "CREATE UNIQUE INDEX rows_in_order ON rows(collection, context);"
                                     "CREATE INDEX attachments_by_row ON attachments(collection, context)");
    for (const struct section_source *const *source = section_sources; *source; source++)
        database_run(&results->database, (*source)->views);
    return database_check(&results->database, error);
}

void results_close(struct results *results)
{
    database_close(&results->database);
    new_file_discard(&results->file);
    for (size_t i = 0; i < RESULTS_OUTPUT_COUNT; i++)
        new_file_discard(&results->outputs[i]);
    arena_free(&results->arena);
    arena_free(&results->scratch);
}

struct slice results_whole(const struct results *results)
{
    return (struct slice){0, results->collections.count, ALL_TIERS};
}

struct totals slice_totals(const struct results *results, struct slice slice)
{
    struct totals sum = {0};
    for (size_t i = slice.first; i < slice.first + slice.count; i++) {
        const struct collection_results *collection = &results->collections.items[i];
        for (unsigned min_opts = 0; min_opts < 2; min_opts++)
            if (slice.tiers & 1U << min_opts)
                totals_add(&sum, &collection->totals[min_opts]);
        sum.taken += collection->taken;
        sum.left_out += collection->left_out;
    }
    sum.not_tried = sum.taken - totals_tried(&sum);
    return sum;
}

metric_totals slice_jit_metrics(struct results *results, struct slice slice)
{
    metric_totals sum = {0};
    for (size_t i = slice.first; i < slice.first + slice.count; i++)
        for (unsigned min_opts = 0; min_opts < 2; min_opts++)
            if (slice.tiers & 1U << min_opts)
                jit_metrics_add_totals(&sum, &results->collections.items[i].jit_metrics[min_opts], &results->arena);
    vector_sort(&sum, metric_total_by_name);
    return sum;
}

struct totals results_totals(const struct results *results)
{
    return slice_totals(results, results_whole(results));
}

bool results_are_of(const struct results *results, const char *kind)
{
    return strcmp(results->kind, kind) == 0;
}

uint64_t results_measure(const struct results *results, const struct totals *totals, enum side_index side)
{
    return results_are_of(results, "tpdiff") ? totals->instructions[side] : totals->metrics[side][METRIC_CODE_BYTES];
}

const char *results_command(struct results *results, const char *verb, const char *selection, size_t collection)
{
    struct buffer command = {0};
    buffer_text(&command, "replay");
    if (verb)
        buffer_printf(&command, " %s", verb);
    else if (!results_are_of(results, "replay") && !results_are_of(results, "asmdiffs"))
        quote_word(&command, results->kind);
    run_quote_options(&results->run, &command);
    buffer_printf(&command, "%s%s", !verb && results->run.checks_debug ? " -check-debug" : "", selection);
    for (size_t i = 0; i < results->collections.count; i++) {
        const char *path = results->collections.items[i].path;
        if (collection == i || collection == ALL_COLLECTIONS)
            quote_word(&command, *path == '-' ? arena_printf(&results->arena, "./%s", path) : path);
    }
    return arena_take(&results->arena, &command);
}
