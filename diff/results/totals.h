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
};

void totals_add_row(struct totals *totals, const struct row *row);
void totals_add(struct totals *sum, const struct totals *more);
// Every context that got a row.
uint64_t totals_tried(const struct totals *totals);
// Writes each count as a member of an object.
void totals_write_counts(const struct totals *totals, struct json *json);
