// Totals of the metrics that the JITs report themselves, such as PerfScore.
#pragma once

#include "diff/results/row.h"

struct reported_total {
    const char *name;
    double sums[SIDES];
};

// In the order first reported.
typedef VECTOR(struct reported_total) reported_totals;

// Takes the next metric from the bytes of an ATTACHMENT_METRICS, or returns false at their end.
bool reported_next(struct reader *reader, struct reported_metric *metric);

// Adds both sides' metrics. The sums do not depend on the order of the rows.
void reported_add_row(reported_totals *totals, const struct row *row, struct arena *arena);
void reported_add_totals(reported_totals *totals, const reported_totals *more, struct arena *arena);

// For qsort and bsearch.
int reported_by_name(const void *a, const void *b);
// Removes those that a side did not measure: a JIT reports every metric that it knows, with 0 for those that only a
// Checked build works out.
void reported_drop_unmeasured(reported_totals *totals, size_t sides);
// Removes those that have the name of a metric that we measure ourselves.
void reported_drop_own(reported_totals *totals);
