// For replay/run: the names under which it still knows the choice of example diffs, and their printing.
#pragma once

#include "diff/results/results.h"

struct telling {
    int direction; // The sign of the change in size.
    uint64_t cost;
};

static inline struct telling telling_of(const struct row *row)
{
    uint64_t base = row->facts.sides[BASE].summary.metrics[METRIC_CODE_BYTES],
             diff = row->facts.sides[DIFF].summary.metrics[METRIC_CODE_BYTES];
    return (struct telling){(diff > base) - (diff < base), row_example_rank(row)};
}

// The summary has the diffs.
static inline bool terminal_write_diffs(struct results *results, struct buffer *out, struct error *error)
{
    (void)out;
    return database_check(&results->database, error);
}
