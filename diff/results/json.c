// Writes the JSON summary, one value a line.
#include "diff/results/json.h"

#include "diff/report/attachments.h"
#include "diff/results/summary_heat.h"
#include "diff/results/verdict.h"
#include "support/escape.h"

#include <inttypes.h>
#include <math.h>

enum {
    JSON_FORMAT = 1,
};

struct json {
    struct buffer *out;
    int depth;
    bool has_items; // The innermost object or array.
};

// Starts a value. An array's items have no key.
static struct buffer *item(struct json *json, const char *key)
{
    if (json->depth)
        buffer_printf(json->out, "%s\n%*s", json->has_items ? "," : "", 2 * json->depth, "");
    if (key) {
        escape_json(json->out, key);
        buffer_text(json->out, ": ");
    }
    json->has_items = true;
    return json->out;
}

static void begin(struct json *json, const char *key, char bracket)
{
    buffer_byte(item(json, key), (uint8_t)bracket);
    json->depth++;
    json->has_items = false;
}

static void end(struct json *json, char bracket)
{
    json->depth--;
    if (json->has_items)
        buffer_printf(json->out, "\n%*s", 2 * json->depth, "");
    buffer_byte(json->out, (uint8_t)bracket);
    json->has_items = true;
}

static void text(struct json *json, const char *key, const char *value)
{
    escape_json(item(json, key), value);
}

static void count(struct json *json, const char *key, uint64_t value)
{
    buffer_printf(item(json, key), "%" PRIu64, value);
}

static void truth(struct json *json, const char *key, bool value)
{
    buffer_text(item(json, key), value ? "true" : "false");
}

static void write_side(struct json *json, const char *key, const struct side_description *side)
{
    begin(json, key, '{');
    text(json, "jit", side->jit);
    text(json, "hash", hash_text(side->content).digits);
    begin(json, "settings", '[');
    vector_each (setting, &side->settings) {
        begin(json, NULL, '{');
        text(json, "name", setting->name);
        text(json, "value", setting->value);
        truth(json, "forced", setting->forced);
        end(json, '}');
    }
    end(json, ']');
    end(json, '}');
}

static void write_run(struct json *json, const struct run_description *run)
{
    text(json, "version", run->version);
    text(json, "command", run->command);
    for (enum side_index side = BASE; side < run->side_count; side++)
        write_side(json, side_name(side), &run->sides[side]);
    truth(json, "borrows", run->borrows);
    truth(json, "checks_debug", run->checks_debug);
    if (run->profile.samples) {
        begin(json, "profile", '{');
#define X(name) count(json, #name, run->profile.name);
        PROFILE_COUNTS(X)
#undef X
        end(json, '}');
    }
    if (run->shards) {
        count(json, "shard", run->shard);
        count(json, "shards", run->shards);
    }
}

static void write_pair(struct json *json, const struct results *results, const char *key, double base, double diff)
{
    begin(json, key, '{');
    buffer_printf(item(json, "base"), "%.16g", isfinite(base) ? base : 0);
    if (results->has_diff_columns)
        buffer_printf(item(json, "diff"), "%.16g", isfinite(diff) ? diff : 0);
    end(json, '}');
}

static void write_totals(struct json *json, struct results *results, struct slice slice)
{
    struct totals totals = slice_totals(results, slice);
    for (size_t i = 0; tally_names[i]; i++)
        count(json, tally_names[i], (union totals_view){totals}.numbers[i]);
    if (results_are_of(results, "tpdiff"))
        write_pair(json, results, "instructions", (double)totals.instructions[BASE], (double)totals.instructions[DIFF]);
    begin(json, "metrics", '{');
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        write_pair(json, results, metric_name(metric), (double)totals.metrics[BASE][metric],
                   (double)totals.metrics[DIFF][metric]);
    end(json, '}');
    reported_totals reported = slice_reported(results, slice);
    begin(json, "reported_metrics", '{');
    vector_each (total, &reported)
        write_pair(json, results, total->name, total->sums[BASE], total->sums[DIFF]);
    end(json, '}');
}

static void write_collections(struct json *json, struct results *results, size_t first, size_t number)
{
    uint64_t taken = 0, unfit = 0;
    for (size_t i = first; i < first + number; i++) {
        taken += results->collections.items[i].taken;
        unfit += results->collections.items[i].left_out;
    }
    struct slice slice = {first, number, ALL_TIERS};
    struct totals totals = slice_totals(results, slice);
    count(json, "taken", taken);
    count(json, "not_tried", taken - totals_tried(&totals));
    count(json, "unfit", unfit);
    write_totals(json, results, slice);
    for (slice.tiers = FULL_OPTS_TIERS; slice.tiers <= MIN_OPTS_TIERS; slice.tiers++) {
        begin(json, slice.tiers == MIN_OPTS_TIERS ? "min_opts" : "full_opts", '{');
        write_totals(json, results, slice);
        end(json, '}');
    }
}

// An array with an object for each row.
static void write_query(struct json *json, struct results *results, const char *key, const char *sql)
{
    sqlite3_stmt *row = database_prepare(&results->database, sql);
    begin(json, key, '[');
    while (database_step(&results->database, row)) {
        begin(json, NULL, '{');
        for (int i = 0; i < sqlite3_column_count(row); i++) {
            int type = sqlite3_column_type(row, i);
            if (type == SQLITE_INTEGER || type == SQLITE_NULL)
                buffer_text(item(json, sqlite3_column_name(row, i)),
                            type == SQLITE_NULL ? "null" : column_text(row, i));
            else
                text(json, sqlite3_column_name(row, i), column_text(row, i));
        }
        end(json, '}');
    }
    end(json, ']');
    sqlite3_finalize(row);
}

static void write_lists(struct json *json, struct results *results)
{
    write_query(json, results, "top_changes",
                "SELECT collection, context, name, tier, reasons, base_ActualCodeBytes AS base,"
                " diff_ActualCodeBytes AS diff FROM rows WHERE reasons != ''"
                " ORDER BY abs(diff - base) DESC, collection, context LIMIT 100");
    write_query(json, results, "problems",
                "SELECT collection, context, name, result, failure FROM rows WHERE failure IS NOT NULL"
                " ORDER BY result = 'Miss', collection, context LIMIT 100");
    write_query(json, results, "debug_findings",
                "SELECT collection, context, name, findings, " FIRST_FINDING_UP_TO(
                    "char(10)") " AS first"
                                " FROM " ROWS_WITH_FINDINGS " LIMIT 100");
    if (results->run.profile.samples)
        write_query(json, results, "hottest",
                    "SELECT collection, context, name, tier, reasons, samples, samples_on_changes FROM rows"
                    " WHERE samples" HOTTEST " 100");
    if (results_are_of(results, "tpdiff"))
        write_query(json, results, "functions", CHANGED_FUNCTIONS " LIMIT 100");
}

void json_write(struct results *results, struct buffer *out)
{
    struct json json = {.out = out};
    begin(&json, NULL, '{');
    const char *cure = results_cure(results);
    text(&json, "verdict", results_verdict(results));
    if (cure)
        text(&json, "cure", cure);
    count(&json, "format", JSON_FORMAT);
    text(&json, "kind", results->kind);
    count(&json, "exit_code", (uint64_t)results_exit_code(results));
    truth(&json, "complete", !results_not_tried(results) && results->run.shards <= 1);
    write_run(&json, &results->run);
    write_collections(&json, results, 0, results->collections.count);
    begin(&json, "collections", '[');
    for (size_t i = 0; i < results->collections.count; i++) {
        begin(&json, NULL, '{');
        text(&json, "path", results->collections.items[i].path);
        text(&json, "identity", hash_text(results->collections.items[i].identity).digits);
        write_collections(&json, results, i, 1);
        end(&json, '}');
    }
    end(&json, ']');
    write_lists(&json, results);
    end(&json, '}');
    buffer_byte(out, '\n');
}
