// The totals of metrics: those that replay measures, and those that the JITs report.
#include "diff/results/sections.h"

#include <math.h>

enum {
    METRICS_IN_TERMINAL = 8,
};

// Any change in PerfScore counts as the largest.
static double relative_change(const struct metric_total *metric)
{
    double change = fabs(metric->sums[DIFF] - metric->sums[BASE]);
    if (change == 0)
        return 0;
    return strcmp(metric->name, "PerfScore") == 0 ? INFINITY
                                                  : change / MAX(fabs(metric->sums[BASE]), fabs(metric->sums[DIFF]));
}

static int by_relative_change(const void *a, const void *b)
{
    double first = relative_change(a), second = relative_change(b);
    return first != second ? COMPARE(second, first) : metric_total_by_name(a, b);
}

// Ours, and then those of the JITs that are worth a row. The terminal's totals have the code bytes already.
static metric_totals gather_metrics(struct sections *sections)
{
    static const char *const names[METRIC_COUNT] = {
        [METRIC_CODE_BYTES] = "Code bytes", [METRIC_COLD_BYTES] = "Cold code bytes",
        [METRIC_DATA_BYTES] = "Data bytes", [METRIC_GC_BYTES] = "GC info bytes",
        [METRIC_EH_CLAUSES] = "EH clauses", [METRIC_INLINES] = "Inlines"};
    struct results *results = sections->results;
    const struct totals *totals = &sections->totals;
    metric_totals metrics = {0}, jit_metrics = slice_jit_metrics(results, results_whole(results));
    bool is_report = sections->audience == FOR_REPORT;
    for (enum metric metric = is_report ? METRIC_CODE_BYTES : METRIC_CODE_BYTES + 1; metric < METRIC_COUNT; metric++) {
        struct metric_total total = {names[metric],
                                     {(double)totals->metrics[BASE][metric], (double)totals->metrics[DIFF][metric]}};
        arena_push(sections->arena, &metrics, total);
    }
    struct metric_total instructions = {.name = "Instructions in differing methods"};
    for (enum side_index side = BASE; is_report && side < SIDES; side++)
        instructions.sums[side] = (double)database_number(
            &results->database, arena_printf(sections->arena, "SELECT sum(%s_count) FROM edits", side_name(side)));
    if (instructions.sums[BASE] > 0)
        arena_push(sections->arena, &metrics, instructions);
    jit_metrics_drop_own(&jit_metrics);
    jit_metrics_drop_unmeasured(&jit_metrics, results->run.side_count);
    vector_each (metric, &jit_metrics)
        if (!results->has_diff_columns || relative_change(metric) > 0 || strcmp(metric->name, "PerfScore") == 0)
            arena_push(sections->arena, &metrics, *metric);
    return metrics;
}

static const char *format_metric(struct arena *arena, double value, bool is_change)
{
    if (fabs(value) >= 0x1p62 || value != trunc(value))
        return arena_printf(arena, is_change ? "%+.8g" : "%.12g", value);
    return is_change || value < 0 ? format_change(arena, (int64_t)value) : format_count(arena, (uint64_t)value);
}

// The terminal shows only those that changed most.
static void add_sections(struct sections *sections)
{
    struct arena *arena = sections->arena;
    bool is_terminal = sections->audience == FOR_TERMINAL;
    if (!(is_terminal ? sections->totals.differing : sections->totals.compared))
        return;
    metric_totals metrics = gather_metrics(sections);
    if (is_terminal) {
        vector_sort(&metrics, by_relative_change);
        metrics.count = MIN(metrics.count, METRICS_IN_TERMINAL);
    }
    struct section section = {"Metrics", .types = sections->results->has_diff_columns ? "tnnnn" : "tn"};
    ADD_ROW(sections, &section, "Metric", "Base", "Diff", "Change", "%");
    vector_each (metric, &metrics) {
        double base = metric->sums[BASE], diff = metric->sums[DIFF];
        if (!is_terminal || base != diff)
            ADD_ROW(sections, &section, metric->name, format_metric(arena, base, false),
                    format_metric(arena, diff, false), format_metric(arena, diff - base, true),
                    format_growth(arena, base, diff));
    }
    sections_add(sections, section);
}

const struct section_source metrics_sections = {.add_sections = add_sections};
