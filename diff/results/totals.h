// Sums over rows. They are kept in memory, since a run does not store its clean rows unless it is asked to.
#pragma once

#include "diff/results/row.h"
#include "support/json.h"

// Counts of contexts, of answers, of debug ranges, of samples and of bytes; docs/output.md explains them. With
// AS, a count has another name in JSON and in results files.
// clang-format off
#define COUNTS(X, AS) \
    X(compared) X(differing) X(improved) X(regressed) X(missed) X(failed) X(skipped) X(matching) X(not_matching) \
    AS(mismatched, "broken") AS(cached, "known") X(borrowed_answers) X(made_up_answers) \
    X(with_debug_findings) X(invalid_debug_ranges) X(slipped_debug_edges) X(debug_edges_checked) \
    X(debug_edges_not_checked) \
    X(samples) X(samples_not_compared) X(samples_in_diffs) X(samples_on_changes) X(samples_unmapped) \
    X(failed_in_base) X(failed_in_diff) X(without_code) X(rejected) \
    X(tried_bytes) X(inconclusive_bytes) X(of_unknown_size)
// clang-format on

struct totals {
#define X(name, ...) uint64_t name;
    COUNTS(X, X)
#undef X
    // Over the rows for which `row_is_measured` holds.
    uint64_t metrics[SIDES][METRIC_COUNT];
    uint64_t instructions[SIDES];
    // `slice_totals` sets these, which hold only for a slice of all tiers. A context that was taken is not tried where
    // -failureLimit cuts the run short.
    uint64_t taken, not_tried, left_out;
};

void totals_add_row(struct totals *totals, const struct row *row);
void totals_add(struct totals *sum, const struct totals *more);
// Every context that got a row.
uint64_t totals_tried(const struct totals *totals);
// Writes each count as a member of an object.
void totals_write_counts(const struct totals *totals, struct json *json);

// JIT metrics, which are those that a JIT reports itself, such as PerfScore; and their totals.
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
