// Renders the verdict, the run, its totals and the first rows of the sections' views as JSON.
#include "diff/results/headline.h"

enum {
    JSON_FORMAT = 1,
    ROWS_IN_LIST = 100,
};

static void write_side(struct json *json, const char *key, const struct side_description *side)
{
    json_begin(json, key, '{');
    json_text(json, "jit", side->jit);
    json_text(json, "hash", hash_text(side->content).digits);
    json_begin(json, "settings", '[');
    vector_each (setting, &side->settings) {
        json_begin(json, NULL, '{');
        json_text(json, "name", setting->name);
        json_text(json, "value", setting->value);
        json_bool(json, "forced", setting->forced);
        json_end(json, '}');
    }
    json_end(json, ']');
    json_end(json, '}');
}

static void write_run(struct json *json, const struct run_description *run)
{
    json_text(json, "version", run->version);
    json_text(json, "command", run->command);
    for (enum side_index side = BASE; side < run->side_count; side++)
        write_side(json, side_name(side), &run->sides[side]);
    json_bool(json, "borrows", run->borrows);
    json_bool(json, "checks_debug", run->checks_debug);
    if (run->profile.samples) {
        json_begin(json, "profile", '{');
#define X(name) json_count(json, #name, run->profile.name);
        PROFILE_COUNTS(X)
#undef X
        json_end(json, '}');
    }
    if (run->shards) {
        json_count(json, "shard", run->shard);
        json_count(json, "shards", run->shards);
    }
}

static void write_pair(struct json *json, const struct results *results, const char *key, double base, double diff)
{
    json_begin(json, key, '{');
    json_number(json, "base", base);
    if (results->has_diff_columns)
        json_number(json, "diff", diff);
    json_end(json, '}');
}

static void write_totals(struct json *json, struct results *results, struct slice slice)
{
    struct totals totals = slice_totals(results, slice);
    totals_write_counts(&totals, json);
    if (results_are_of(results, "tpdiff"))
        write_pair(json, results, "instructions", (double)totals.instructions[BASE], (double)totals.instructions[DIFF]);
    json_begin(json, "metrics", '{');
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        write_pair(json, results, metric_name(metric), (double)totals.metrics[BASE][metric],
                   (double)totals.metrics[DIFF][metric]);
    json_end(json, '}');
    metric_totals jit_metrics = slice_jit_metrics(results, slice);
    json_begin(json, "reported_metrics", '{');
    vector_each (total, &jit_metrics)
        write_pair(json, results, total->name, total->sums[BASE], total->sums[DIFF]);
    json_end(json, '}');
}

static void write_collections(struct json *json, struct results *results, struct slice slice)
{
    struct totals totals = slice_totals(results, slice);
    json_count(json, "taken", totals.taken);
    json_count(json, "not_tried", totals.not_tried);
    json_count(json, "unfit", totals.left_out);
    write_totals(json, results, slice);
    for (slice.tiers = FULL_OPTS_TIERS; slice.tiers <= MIN_OPTS_TIERS; slice.tiers++) {
        json_begin(json, slice.tiers == MIN_OPTS_TIERS ? "min_opts" : "full_opts", '{');
        write_totals(json, results, slice);
        json_end(json, '}');
    }
}

// An array with an object for each row.
static void write_query(struct json *json, struct results *results, const char *key, const char *sql)
{
    sqlite3_stmt *row =
        database_prepare(&results->database, arena_printf(&results->arena, "%s LIMIT %d", sql, ROWS_IN_LIST));
    json_begin(json, key, '[');
    while (query_next(&results->database, row)) {
        json_begin(json, NULL, '{');
        for (int i = 0; i < sqlite3_column_count(row); i++)
            json_column(json, sqlite3_column_name(row, i), row, i);
        json_end(json, '}');
    }
    json_end(json, ']');
}

void json_write(struct results *results, struct buffer *out)
{
    struct json json = {.out = out, .indents = true};
    const char *cure = results_cure(results);
    json_begin(&json, NULL, '{');
    json_text(&json, "verdict", results_verdict(results));
    if (cure)
        json_text(&json, "cure", cure);
    json_count(&json, "format", JSON_FORMAT);
    json_text(&json, "kind", results->kind);
    json_count(&json, "exit_code", (uint64_t)results_exit_code(results));
    json_bool(&json, "complete", !results_totals(results).not_tried && results->run.shards <= 1);
    write_run(&json, &results->run);
    write_collections(&json, results, results_whole(results));
    json_begin(&json, "collections", '[');
    for (size_t i = 0; i < results->collections.count; i++) {
        json_begin(&json, NULL, '{');
        json_text(&json, "path", results->collections.items[i].path);
        json_text(&json, "identity", hash_text(results->collections.items[i].identity).digits);
        write_collections(&json, results, (struct slice){i, 1, ALL_TIERS});
        json_end(&json, '}');
    }
    json_end(&json, ']');
    write_query(&json, results, "problems", "SELECT collection, context, name, result, failure FROM problems");
    if (results->run.profile.samples)
        write_query(&json, results, "hottest",
                    "SELECT collection, context, name, tier, reasons, samples, samples_on_changes FROM hottest");
    if (results_are_of(results, "tpdiff"))
        write_query(&json, results, "functions", "SELECT * FROM changed_functions");
    write_query(&json, results, "top_changes",
                "SELECT collection, context, name, tier, reasons, base_ActualCodeBytes AS base,"
                " diff_ActualCodeBytes AS diff FROM top_changes");
    write_query(&json, results, "debug_findings",
                "SELECT collection, context, name, findings, first FROM debug_findings");
    json_end(&json, '}');
    buffer_byte(out, '\n');
}
