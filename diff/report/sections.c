// Tables from the totals, and tables that are each one query.
#include "diff/report/sections.h"

#include "diff/report/attachments.h"
#include "diff/results/summary_heat.h"

#define ADD_ROW(view, section, ...) add_row(view, section, (const char *[]){__VA_ARGS__})

static void add_row(struct view *view, struct section *section, const char *const *cells)
{
    for (size_t i = 0; section->types[i]; i++)
        arena_push(&view->arena, &section->cells, cells[i]);
}

static void keep(struct view *view, const struct section *section)
{
    if (section->cells.count > strlen(section->types))
        arena_push(&view->arena, &view->sections, *section);
}

static void add_sides(struct view *view)
{
    const struct run_description *run = &view->results->run;
    struct section section = {"JITs", "", "tccc", .open = true};
    ADD_ROW(view, &section, "Side", "JIT", "Content hash", "Settings");
    for (enum side_index side = BASE; side < run->side_count; side++) {
        struct buffer settings = {0};
        vector_each (setting, &run->sides[side].settings)
            buffer_printf(&settings, "%s%s%s=%s", settings.size ? ", " : "", setting->forced ? "force " : "",
                          setting->name, setting->value);
        ADD_ROW(view, &section, side_name(side), run->sides[side].jit,
                arena_printf(&view->arena, "%.12s", hash_text(run->sides[side].content).digits),
                arena_string(&view->arena, buffer_string(&settings)));
        buffer_free(&settings);
    }
    keep(view, &section);
}

// What the run is about: bytes of code, or for a tpdiff the instructions that the JIT executed.
static uint64_t measure(const struct view *view, const struct totals *totals, enum side_index side)
{
    return results_are_of(view->results, "tpdiff") ? totals->instructions[side]
                                                   : totals->metrics[side][METRIC_CODE_BYTES];
}

static const char *measured_change(struct view *view, const struct totals *totals)
{
    return view_change(view, (int64_t)(measure(view, totals, DIFF) - measure(view, totals, BASE)));
}

static void add_totals(struct view *view, struct section *section, const char *name, struct totals totals)
{
    uint64_t base = measure(view, &totals, BASE);
    const char *compared = view_number(view, totals.compared), *missed = view_number(view, totals.missed),
               *failed = view_number(view, totals.failed);
    if (view->results->has_diff_columns)
        ADD_ROW(view, section, name, compared, view_number(view, totals.differing), view_number(view, totals.improved),
                view_number(view, totals.regressed), missed, failed, view_number(view, base),
                measured_change(view, &totals), view_percent(view, (double)base, (double)measure(view, &totals, DIFF)));
    else
        ADD_ROW(view, section, name, compared, view_number(view, totals.matching), missed, failed,
                view_number(view, base));
}

static void add_collections(struct view *view, const char *title, unsigned tiers)
{
    const struct results *results = view->results;
    struct totals all = slice_totals(results, (struct slice){0, results->collections.count, tiers});
    const char *unit = results_are_of(results, "tpdiff") ? "instructions" : "bytes";
    struct section section = {title, "nothing compared", .types = results->has_diff_columns ? "cnnnnnnnnn" : "cnnnnn"};
    if (results->has_diff_columns)
        ADD_ROW(view, &section, "Collection", "Compared", "Differing", "Smaller", "Larger", "Missed", "Failed",
                arena_printf(&view->arena, "Base %s", unit), "Change", "%");
    else
        ADD_ROW(view, &section, "Collection", "Replayed", "Matching", "Missed", "Failed", "Code bytes");
    if (all.compared && results->has_diff_columns)
        section.gist = arena_printf(&view->arena, "%s %s", measured_change(view, &all), unit);
    else if (all.compared)
        section.gist = arena_printf(&view->arena, "%s replayed", view_number(view, all.compared));
    if (results->collections.count > 1)
        add_totals(view, &section, "(all)", all);
    for (size_t i = 0; i < results->collections.count; i++)
        add_totals(view, &section, view_collection(view, i), slice_totals(results, (struct slice){i, 1, tiers}));
    keep(view, &section);
}

static void add_count(struct view *view, struct section *section, const char *name, uint64_t base, uint64_t diff)
{
    ADD_ROW(view, section, name, view_number(view, base), view_number(view, diff),
            view_change(view, (int64_t)(diff - base)), view_percent(view, (double)base, (double)diff));
}

static void add_metrics(struct view *view)
{
    static const char *const names[METRIC_COUNT] = {
        [METRIC_CODE_BYTES] = "Code bytes", [METRIC_COLD_BYTES] = "Cold code bytes",
        [METRIC_DATA_BYTES] = "Data bytes", [METRIC_GC_BYTES] = "GC info bytes",
        [METRIC_EH_CLAUSES] = "EH clauses", [METRIC_INLINES] = "Inlines"};
    struct results *results = view->results;
    struct totals totals = results_totals(results);
    if (!totals.compared)
        return;
    struct section section = {"Metrics", "", .types = results->has_diff_columns ? "tnnnn" : "tn"};
    ADD_ROW(view, &section, "Metric", "Base", "Diff", "Change", "%");
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        add_count(view, &section, names[metric], totals.metrics[BASE][metric], totals.metrics[DIFF][metric]);
    if (database_number(&results->database, "SELECT sum(base_count) FROM diffs"))
        add_count(view, &section, "Instructions in differing methods",
                  database_number(&results->database, "SELECT sum(base_count) FROM diffs"),
                  database_number(&results->database, "SELECT sum(diff_count) FROM diffs"));
    reported_totals reported = results_reported(results);
    reported_drop_own(&reported);
    reported_drop_unmeasured(&reported, results->run.side_count);
    vector_each (metric, &reported) {
        double base = metric->sums[BASE], diff = metric->sums[DIFF];
        if (!results->has_diff_columns || base != diff || strcmp(metric->name, "PerfScore") == 0)
            ADD_ROW(view, &section, metric->name, arena_printf(&view->arena, "%.12g", base),
                    arena_printf(&view->arena, "%.12g", diff), arena_printf(&view->arena, "%+.8g", diff - base),
                    view_percent(view, base, diff));
    }
    keep(view, &section);
}

static void add_profile(struct view *view)
{
    struct heat_line lines[HEAT_LINES];
    size_t count = heat_lines(view->results, lines);
    const char *gist = arena_printf(&view->arena, "%s samples", view_number(view, view->results->run.profile.samples));
    struct section section = {"Profile", gist, .types = "tnn"};
    ADD_ROW(view, &section, "What", "Count", "%");
    for (size_t i = 0; i < count; i++)
        ADD_ROW(view, &section, lines[i].label, view_number(view, lines[i].count),
                arena_printf(&view->arena, "%.2f%%", 100 * (double)lines[i].count / (double)lines[i].whole));
    keep(view, &section);
}

// With several collections, a context is its collection's number from 1, a slash and its own.
#define CONTEXT "iif(?1, printf('%d/%d', collection + 1, context), context)"

#define BY_SIZE(condition, order) \
    "SELECT printf('%+,d', bytes) AS Bytes, printf('%+.1f%%', 100.0 * bytes / base_bytes) AS [%], " CONTEXT \
    " AS Context, name AS Method FROM diffs JOIN rows USING (collection, context) WHERE " condition " ORDER BY " order \
    ", collection, context LIMIT 10"

#define BY_CAUSE(cause, condition) \
    "SELECT printf('%,d', count(*)) AS Contexts, " cause " AS Cause, " CONTEXT " AS First, name AS Method," \
    " min(collection * 4294967296 + context) AS place FROM rows WHERE " condition \
    " GROUP BY 2 ORDER BY count(*) DESC, place LIMIT 20"

static const struct {
    const char *title, *types, *sql;
    bool open;
} queries[] = {
    {"Failures", "ncnc", BY_CAUSE("failure", "failure IS NOT NULL AND result != 'Miss'"), true},
    {"Hottest diffs", "nnnnc",
     "SELECT printf('%,d', samples) AS Samples, iif(samples_on_changes IS NULL, 'unknown', printf('%,d',"
     " samples_on_changes)) AS [On changed instructions], printf(iif(bytes, '%+,d', '0'), bytes) AS Bytes, " CONTEXT
     " AS Context, name AS Method FROM diffs JOIN rows USING (collection, context) WHERE samples" HOTTEST " 20",
     true},
    {"Callers of hot diffs", "nnncc",
     "SELECT printf('%,d', value ->> 0) AS Samples, printf('%,d', value ->> 1) AS [Executed ranges], " CONTEXT
     " AS Context, name AS Method, value ->> 2 AS [Called from] FROM rows JOIN attachments USING (collection, context),"
     " json_each(CAST(data AS TEXT)) WHERE kind = '" ATTACHMENT_CALLERS "'"
     " ORDER BY value ->> 0 DESC, value ->> 1 DESC, collection, context, key LIMIT 20",
     false},
    {"Hottest methods", "ntc",
     "SELECT printf('%,d', samples) AS Samples, tier AS Tier, name AS Method FROM rows WHERE samples" HOTTEST " 20",
     false},
    {"Debug findings", "nncc",
     "SELECT printf('%,d', findings) AS Findings, " CONTEXT " AS Context, name AS Method, " FIRST_FINDING_UP_TO(
         "char(10)") " AS [First finding] FROM " ROWS_WITH_FINDINGS " LIMIT 20",
     false},
    {"Misses", "ncnc",
     BY_CAUSE("iif(instr(failure, '('), substr(failure, 1, instr(failure, '(') - 1), failure)", "result = 'Miss'"),
     false},
    {"Contexts without code", "ncnc", BY_CAUSE("no_code", "no_code IS NOT NULL"), false},
    {"Functions of the JIT that changed most", "nnc",
     "SELECT printf('%+,d', diff - base) AS Change, printf('%,d', base) AS [Base instructions], name AS Function"
     " FROM (" CHANGED_FUNCTIONS " LIMIT 20)",
     false},
    {"Kinds of change", "tnn",
     "SELECT change AS Kind, printf('%,d', count(*)) AS Methods, printf(iif(sum(bytes), '%+,d', '0'), sum(bytes)) AS "
     "Bytes FROM diffs"
     " GROUP BY change ORDER BY count(*) DESC, change",
     false},
    {"Largest improvements", "nnnc", BY_SIZE("diffs.bytes < 0", "diffs.bytes"), false},
    {"Largest regressions", "nnnc", BY_SIZE("diffs.bytes > 0", "diffs.bytes DESC"), false},
    {"Inlinees by bytes gained or lost", "nnnnc",
     "SELECT printf(iif(gain - loss, '%+,d', '0'), gain - loss) AS Bytes, printf('%,d', gain) AS Gained,"
     " printf('%,d', loss) AS Lost, printf('%,d', methods) AS Methods, inlinee AS Inlinee FROM ("
     " SELECT value ->> 0 AS inlinee, sum(value ->> 1) AS gain, sum(value ->> 2) AS loss,"
     "  count(DISTINCT diffs.rowid) AS methods FROM diffs, json_each(inlinees) GROUP BY 1)"
     " ORDER BY abs(gain - loss) DESC, inlinee LIMIT 20",
     false},
    {"Inlines gained and lost", "nnc",
     "SELECT printf('%,d', sum(was_gained)) AS Gained, printf('%,d', sum(NOT was_gained)) AS Lost, value AS Inlinee"
     " FROM (SELECT value, 1 AS was_gained FROM diffs, json_each(gained) UNION ALL"
     "  SELECT value, 0 FROM diffs, json_each(lost)) GROUP BY value ORDER BY count(*) DESC, value LIMIT 20",
     false},
};

static void add_query(struct view *view, struct section section, const char *sql)
{
    struct database *database = &view->results->database;
    sqlite3_stmt *row = database_prepare(database, sql);
    if (sqlite3_bind_parameter_count(row))
        database_bind(database, row, "i", (int64_t)(view->results->collections.count > 1));
    for (int i = 0; row && section.types[i]; i++)
        arena_push(&view->arena, &section.cells, arena_string(&view->arena, sqlite3_column_name(row, i)));
    while (database_step(database, row))
        for (int i = 0; section.types[i]; i++)
            arena_push(&view->arena, &section.cells, arena_string(&view->arena, column_text(row, i)));
    sqlite3_finalize(row);
    keep(view, &section);
}

void sections_add_all(struct view *view)
{
    add_sides(view);
    add_collections(view, "Overall", ALL_TIERS);
    add_collections(view, "MinOpts", MIN_OPTS_TIERS);
    add_collections(view, "FullOpts", FULL_OPTS_TIERS);
    add_metrics(view);
    add_profile(view);
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        add_query(view, (struct section){queries[i].title, "", queries[i].types, .open = queries[i].open},
                  queries[i].sql);
}
