// JIT metrics, which are those that a JIT reports itself, such as PerfScore; and their totals.
#pragma once

#include "diff/results/row.h"

struct metric_total {
    const char *name;
    double sums[SIDES];
};

// In the order first reported.
typedef VECTOR(struct metric_total) metric_totals;

// Takes the next metric from the bytes of an ATTACHMENT_METRICS, or returns false at their end.
bool jit_metrics_next(struct reader *reader, struct reported_metric *metric);
// Most of what a JIT reports for a method is zeroes, which a clean row need not store.
struct reader jit_metrics_without_zeroes(struct reader metrics, struct arena *arena);

// The sums do not depend on the order in which rows are added.
void jit_metrics_add(metric_totals *totals, enum side_index side, struct reader metrics, struct arena *arena);
void jit_metrics_add_totals(metric_totals *totals, const metric_totals *more, struct arena *arena);

// For qsort and bsearch.
int metric_total_by_name(const void *a, const void *b);
// Removes those that a side did not measure: a JIT reports every metric that it knows, with 0 for those that only a
// Checked build works out.
void jit_metrics_drop_unmeasured(metric_totals *totals, size_t sides);
// Removes those that have the name of a metric that we measure ourselves.
void jit_metrics_drop_own(metric_totals *totals);
