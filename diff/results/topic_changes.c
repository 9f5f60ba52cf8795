// What changed between the sides: metrics, the largest changes, inlines, and example diffs.
#include "diff/results/outline.h"

#include <math.h>

enum {
    METRICS_IN_TERMINAL = 8,
};

static const char views[] =
    "CREATE VIEW top_changes AS SELECT * FROM contexts WHERE reasons != '' ORDER BY abs(coalesce(bytes, 0)) DESC, id;"

    // The inner LIMIT makes SQLite look each edit up only once.
    "CREATE VIEW diffs AS SELECT id, base_bytes, bytes, coalesce(json_extract(edit, '$.signature'), reasons) AS "
    "signature,"
    " iif(coalesce(json_extract(edit, '$.change'), 'unchanged') = 'unchanged', reasons || iif(edit IS NULL, '', ' "
    "only'),"
    "  json_extract(edit, '$.change')) AS change, json_extract(edit, '$.lines') AS lines,"
    " json_extract(edit, '$.instructions[0]') AS base_count, json_extract(edit, '$.instructions[1]') AS diff_count,"
    " json_array_length(edit, '$.gained') AS inlines_gained, json_array_length(edit, '$.lost') AS inlines_lost"
    " FROM (SELECT id, reasons, base_ActualCodeBytes AS base_bytes, bytes, (SELECT text FROM attached a"
    "   WHERE (a.collection, a.context, kind) = (c.collection, c.context, '" ATTACHMENT_EDIT "')) AS edit"
    "  FROM contexts c WHERE reasons != '' LIMIT -1);"

    "CREATE VIEW inlinee_changes AS SELECT collection, context, key AS rank, json_extract(value, '$[0]') AS inlinee,"
    " json_extract(value, '$[1]') AS gained, json_extract(value, '$[2]') AS lost FROM attached, json_each(text, "
    "'$.inlinees')"
    " WHERE kind = '" ATTACHMENT_EDIT "';"

    "CREATE VIEW inline_changes AS SELECT collection, context, value AS inlinee, 0 AS is_gained"
    " FROM attached, json_each(text, '$.lost') WHERE kind = '" ATTACHMENT_EDIT "' UNION ALL"
    " SELECT collection, context, value, 1 FROM attached, json_each(text, '$.gained') WHERE kind = '" ATTACHMENT_EDIT
    "'";

// For a report, `diffs` is worked out once. `edits` has each group of diffs that are the same edit, from the most
// common, with the diff that is its example.
static const char report_tables[] =
    "CREATE TEMP TABLE IF NOT EXISTS diffs AS SELECT * FROM main.diffs;"
    "CREATE INDEX IF NOT EXISTS temp.diffs_by_id ON diffs(id);"
    "CREATE TEMP TABLE IF NOT EXISTS edits AS SELECT"
    " row_number() OVER (ORDER BY change LIKE '% only', methods DESC, abs(all_bytes) DESC, id) AS edit, * FROM ("
    "  SELECT signature, id, lines, change, row_number() OVER whole AS place, count(*) OVER whole AS methods,"
    "   coalesce(sum(bytes) OVER whole, 0) AS all_bytes FROM diffs WINDOW whole AS (PARTITION BY signature"
    "   ORDER BY lines, base_bytes, id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))"
    " WHERE place = 1;"
    "CREATE INDEX IF NOT EXISTS temp.edits_by_signature ON edits(signature)";

// The hottest diffs, the most common edits, and then the largest wins, losses and other changes among the short ones.
static const char report_examples[] =
    "SELECT chosen.id, iif(chosen.samples, printf('%,d samples, ', chosen.samples), '') ||"
    "  printf(iif(all_bytes, '%+,d', '%d') || ' bytes in %,d ', all_bytes, methods) ||"
    "  iif(methods > 1, 'methods with this edit, such as', 'method:'), name, text FROM ("
    " SELECT * FROM (SELECT id, 1 AS methods, bytes AS all_bytes, samples, -1 AS class, 0 AS rank FROM hottest"
    "  WHERE status = 'diff' AND bytes IS NOT NULL LIMIT 3) UNION ALL"
    " SELECT id, methods, all_bytes, 0, class, row_number() OVER (PARTITION BY class"
    "   ORDER BY iif(class = 0, edit, lines > 16), abs(all_bytes) DESC, edit)"
    "  FROM (SELECT *, CASE WHEN edit <= 3 AND methods > 1 THEN 0 WHEN all_bytes < 0 THEN 1 WHEN all_bytes > 0 THEN 2"
    "   ELSE 3 END AS class FROM edits)) AS chosen"
    " CROSS JOIN attached a ON (a.collection, a.context) = (id >> 32, id & 0xffffffff)"
    " CROSS JOIN rows USING (collection, context)"
    " WHERE rank <= iif(class = 3, 1, 3) AND kind = '" ATTACHMENT_SHORT_DIFF
    "' ORDER BY class, rank, chosen.samples DESC, id";

// The hottest diffs, and then the best example that shrank, that grew, and that did neither.
#define TERMINAL_DIFFS \
    "SELECT id, 'Diff of', name, text FROM (SELECT id, name, text, samples, sign(bytes) AS direction," \
    "  row_number() OVER (PARTITION BY sign(bytes) ORDER BY example_rank, id) AS place" \
    " FROM attached JOIN contexts USING (collection, context) WHERE kind = '%s')" \
    " ORDER BY samples DESC, iif(samples, 0, place), direction = 0, direction, id LIMIT %d"

// The relative size of the change, with PerfScore first.
static double weight_of(const struct reported_total *metric)
{
    double change = fabs(metric->sums[DIFF] - metric->sums[BASE]);
    if (change == 0)
        return 0;
    return strcmp(metric->name, "PerfScore") == 0 ? INFINITY
                                                  : change / MAX(fabs(metric->sums[BASE]), fabs(metric->sums[DIFF]));
}

static int by_weight(const void *a, const void *b)
{
    double first = weight_of(a), second = weight_of(b);
    return first != second ? (first < second) - (first > second) : reported_by_name(a, b);
}

// Ours, and then those of the JITs that are worth a row. The terminal's totals have the code bytes already.
static reported_totals gather_metrics(struct outline *outline)
{
    static const char *const names[METRIC_COUNT] = {
        [METRIC_CODE_BYTES] = "Code bytes", [METRIC_COLD_BYTES] = "Cold code bytes",
        [METRIC_DATA_BYTES] = "Data bytes", [METRIC_GC_BYTES] = "GC info bytes",
        [METRIC_EH_CLAUSES] = "EH clauses", [METRIC_INLINES] = "Inlines"};
    struct results *results = outline->results;
    const struct totals *totals = &outline->totals;
    reported_totals metrics = {0}, reported = results_reported(results);
    for (enum metric metric = outline->audience == FOR_TERMINAL ? METRIC_CODE_BYTES + 1 : 0; metric < METRIC_COUNT;
         metric++)
        arena_push(outline->arena, &metrics,
                   (struct reported_total){
                       names[metric], {(double)totals->metrics[BASE][metric], (double)totals->metrics[DIFF][metric]}});
    int64_t instructions =
        outline->audience == FOR_REPORT ? database_number(&results->database, "SELECT sum(base_count) FROM diffs") : 0;
    if (instructions)
        arena_push(outline->arena, &metrics,
                   (struct reported_total){
                       "Instructions in differing methods",
                       {(double)instructions,
                        (double)database_number(&results->database, "SELECT sum(diff_count) FROM diffs")}});
    reported_drop_own(&reported);
    reported_drop_unmeasured(&reported, results->run.side_count);
    vector_each (metric, &reported)
        if (!results->has_diff_columns || weight_of(metric) > 0 || strcmp(metric->name, "PerfScore") == 0)
            arena_push(outline->arena, &metrics, *metric);
    return metrics;
}

static const char *format_metric(struct arena *arena, double value, bool is_change)
{
    if (fabs(value) >= 0x1p62 || value != trunc(value))
        return arena_printf(arena, is_change ? "%+.8g" : "%.12g", value);
    return is_change || value < 0 ? format_change(arena, (int64_t)value) : format_count(arena, (uint64_t)value);
}

// The terminal shows only those that changed most.
static void add_metrics(struct outline *outline)
{
    struct arena *arena = outline->arena;
    bool is_terminal = outline->audience == FOR_TERMINAL;
    reported_totals metrics = gather_metrics(outline);
    if (is_terminal && metrics.count) {
        qsort(metrics.items, metrics.count, sizeof *metrics.items, by_weight);
        metrics.count = MIN(metrics.count, METRICS_IN_TERMINAL);
    }
    struct section section = {"Metrics", .types = outline->results->has_diff_columns ? "tnnnn" : "tn"};
    ADD_ROW(outline, &section, "Metric", "Base", "Diff", "Change", "%");
    vector_each (metric, &metrics) {
        double base = metric->sums[BASE], diff = metric->sums[DIFF];
        if (!is_terminal || base != diff)
            ADD_ROW(outline, &section, metric->name, format_metric(arena, base, false),
                    format_metric(arena, diff, false), format_metric(arena, diff - base, true),
                    format_growth(arena, base, diff));
    }
    outline_table(outline, section);
}

#define CHANGES_OF(condition) \
    "SELECT bytes AS Bytes, printf('%+.1f%%', 100.0 * bytes / base_ActualCodeBytes) AS [%], id AS Context," \
    " iif(bytes, '', '[' || reasons || '] ') || name AS Method FROM top_changes WHERE " condition

static void add_lists(struct outline *outline)
{
    const struct totals *totals = &outline->totals;
    struct arena *arena = outline->arena;
    const char *counts = arena_printf(arena, "of %s smaller, %s larger and %s others",
                                      format_count(arena, totals->improved), format_count(arena, totals->regressed),
                                      format_count(arena, totals->differing - totals->improved - totals->regressed));
    if (!results_are_of(outline->results, "tpdiff"))
        outline_list(outline, (struct section){"Top changes", counts, .types = "sNxc"}, 10, 0, CHANGES_OF("TRUE"));
    outline_list(
        outline, (struct section){"Kinds of change", .types = "tns"}, 0, 100,
        "SELECT change AS Kind, count(*) AS Methods, sum(bytes) AS Bytes FROM diffs GROUP BY 1 ORDER BY 2 DESC, 1");
    outline_list(outline, (struct section){"Largest improvements", .types = "snxc"}, 0, 10, CHANGES_OF("bytes < 0"));
    outline_list(outline, (struct section){"Largest regressions", .types = "snxc"}, 0, 10, CHANGES_OF("bytes > 0"));
    outline_list(outline, (struct section){"Inlinees by bytes gained or lost", .types = "snnnc"}, 0, 20,
                 "SELECT sum(gained - lost) AS Bytes, sum(gained) AS Gained, sum(lost) AS Lost,"
                 " count(DISTINCT collection << 32 | context) AS Methods, inlinee AS Inlinee FROM inlinee_changes"
                 " GROUP BY inlinee ORDER BY abs(Bytes) DESC, inlinee");
    outline_list(outline, (struct section){"Inlines gained and lost", .types = "nnc"}, 0, 20,
                 "SELECT sum(is_gained) AS Gained, sum(NOT is_gained) AS Lost, inlinee AS Inlinee FROM inline_changes"
                 " GROUP BY inlinee ORDER BY count(*) DESC, inlinee");
}

static void add_examples(struct outline *outline)
{
    struct arena *arena = outline->arena;
    struct section section = {.title = "Examples"};
    if (outline->audience == FOR_REPORT) {
        int64_t edits = database_number(&outline->results->database, "SELECT count(*) FROM edits");
        section.subtitle =
            arena_printf(arena, "Distinct edits: %s. All are in index.html.", format_count(arena, edits));
        outline_examples(outline, section, report_examples);
    } else if (!outline_examples(outline, section,
                                 arena_printf(arena, TERMINAL_DIFFS, ATTACHMENT_WHOLE_DIFF, TERMINAL_HANDFUL))) {
        outline_examples(outline, section,
                         arena_printf(arena, TERMINAL_DIFFS, ATTACHMENT_SHORT_DIFF, TERMINAL_EXAMPLES));
    }
}

static void add(struct outline *outline)
{
    outline_json_list(outline, "top_changes",
                      "SELECT collection, context, name, tier, reasons, base_ActualCodeBytes AS base,"
                      " diff_ActualCodeBytes AS diff FROM top_changes");
    if (outline->audience == FOR_REPORT)
        database_run(&outline->results->database, report_tables);
    if (outline->audience == FOR_REPORT ? outline->totals.compared : outline->totals.differing)
        add_metrics(outline);
    if (outline->totals.differing) {
        add_lists(outline);
        add_examples(outline);
    }
}

const struct topic changes_topic = {views, add};
