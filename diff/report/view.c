// Groups the diffs, and words the verdict.
#include "diff/report/view.h"

#include "diff/report/attachments.h"
#include "diff/report/sections.h"
#include "diff/results/verdict.h"

#include <math.h>

// Where only one side made code, sizes are left out, as they are from the totals.
#define CHANGE_IN(metric) "iif(reasons = 'outcome', NULL, diff_" metric " - base_" metric ")"

// clang-format off
static const char make_tables[] =
    "CREATE TEMP TABLE diffs AS SELECT collection, context, base_ActualCodeBytes AS base_bytes,"
    " " CHANGE_IN("ActualCodeBytes") " AS bytes,"
    " " CHANGE_IN("ReadOnlyDataBytes") " AS data_bytes,"
    " " CHANGE_IN("GCInfoBytes") " AS gc_bytes,"
    " coalesce(edit ->> 'signature', reasons) AS signature,"
    " iif(coalesce(edit ->> 'change', 'unchanged') = 'unchanged', reasons || iif(edit IS NULL, '', ' only'), edit ->> 'change') AS change,"
    " edit ->> 'lines' AS lines,"
    " edit ->> '$.instructions[0]' AS base_count, edit ->> '$.instructions[1]' AS diff_count,"
    " edit -> 'gained' AS gained, edit -> 'lost' AS lost, edit -> 'inlinees' AS inlinees"
    " FROM (SELECT *, (SELECT CAST(data AS TEXT) FROM attachments AS a WHERE kind = '" ATTACHMENT_EDIT "'"
    "   AND a.collection = rows.collection AND a.context = rows.context) AS edit FROM rows WHERE reasons != '' LIMIT -1);"
    "CREATE INDEX temp.diffs_by_row ON diffs(collection, context);"

    "CREATE TEMP TABLE edits AS SELECT"
    " row_number() OVER (ORDER BY change LIKE '% only', methods DESC, abs(all_bytes) DESC, collection, context) AS edit, * FROM ("
    "  SELECT signature, collection, context, lines, change, row_number() OVER whole AS place,"
    "   count(*) OVER whole AS methods, coalesce(sum(bytes) OVER whole, 0) AS all_bytes FROM diffs"
    "  WINDOW whole AS (PARTITION BY signature ORDER BY lines, base_bytes, collection, context"
    "   ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))"
    " WHERE place = 1;"
    "CREATE INDEX temp.edits_by_signature ON edits(signature);"

    "CREATE TEMP TABLE listed AS SELECT collection, context, rows.rowid AS row_id"
    " FROM rows LEFT JOIN diffs USING (collection, context) WHERE NOT clean"
    " ORDER BY reasons = '', reasons = '' AND NOT findings, result != 'Error', samples DESC, abs(bytes) DESC,"
    " collection, context LIMIT 100000";
// clang-format on

static const char *formatted(struct view *view, const char *format, int64_t number)
{
    char text[32];
    return arena_string(&view->arena, sqlite3_snprintf(sizeof text, text, format, (long long)number));
}

const char *view_number(struct view *view, uint64_t number)
{
    return formatted(view, "%,lld", (int64_t)number);
}

const char *view_change(struct view *view, int64_t change)
{
    return formatted(view, change > 0 ? "+%,lld" : "%,lld", change);
}

const char *view_percent(struct view *view, double base, double diff)
{
    if (base == 0)
        return "";
    double percent = 100 * (diff - base) / fabs(base);
    return percent == 0 ? "0%" : arena_printf(&view->arena, fabs(percent) < 0.01 ? "%+.4f%%" : "%+.2f%%", percent);
}

const char *view_collection(struct view *view, size_t collection)
{
    const char *name = results_collection_name(view->results, collection);
    return view->results->collections.count > 1 ? arena_printf(&view->arena, "%zu: %s", collection + 1, name) : name;
}

const char *view_repro(struct view *view, uint32_t collection, uint32_t context)
{
    return results_command(view->results, NULL, context ? arena_printf(&view->arena, " -c %u", context) : "",
                           collection);
}

static void add_remarks(struct view *view, const struct totals *totals)
{
    const struct results *results = view->results;
    uint64_t taken = totals_tried(totals) + results_not_tried(results);
    arena_push(&view->arena, &view->remarks,
               arena_printf(&view->arena, "Of %s contexts: compared %s, missed %s (%.2f%%), failed %s, skipped %s.",
                            view_number(view, taken), view_number(view, totals->compared),
                            view_number(view, totals->missed), 100 * (double)totals->missed / (double)MAX(taken, 1),
                            view_number(view, totals->failed), view_number(view, totals->skipped)));
    double samples = (double)results->run.profile.samples;
    if (samples > 0 && totals->differing)
        arena_push(
            &view->arena, &view->remarks,
            arena_printf(
                &view->arena, "Of %s samples, %.2f%% are in changed methods and %s%.2f%% on changed instructions.",
                view_number(view, results->run.profile.samples), 100 * (double)totals->samples_in_diffs / samples,
                totals->samples_unmapped ? "at least " : "", 100 * (double)totals->samples_on_changes / samples));
    const struct {
        const char *what;
        uint64_t count;
    } others[] = {
        {"Shards, of which this is only one", results->run.shards},
        {"Contexts not tried, since the run was cut short", results_not_tried(results)},
        {"Contexts left out, as they are of another release or target", results_left_out(results)},
        {"Contexts for which the recording JIT did not make the recorded output", totals->mismatched},
        {"Invalid debug ranges", totals->invalid_debug_ranges},
        {"Edges of debug ranges that slipped", totals->slipped_debug_edges},
        {"Edges of debug ranges checked", totals->debug_edges_checked},
        {"Edges not checked", totals->debug_edges_not_checked},
        {"Answers borrowed from other contexts", totals->borrowed_answers},
        {"Answers made up", totals->made_up_answers},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].count)
            arena_push(&view->arena, &view->remarks,
                       arena_printf(&view->arena, "%s: %s.", others[i].what, view_number(view, others[i].count)));
}

void view_open(struct view *view, struct results *results)
{
    *view = (struct view){.results = results};
    database_run(&results->database, make_tables);
    struct totals totals = results_totals(results);
    view->headline = results_verdict(results);
    add_remarks(view, &totals);
    sections_add_all(view);
}

void view_close(struct view *view)
{
    database_run(&view->results->database, "DROP TABLE temp.diffs; DROP TABLE temp.edits; DROP TABLE temp.listed");
    arena_free(&view->arena);
}
