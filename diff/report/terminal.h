// The diffs and the debug findings that a run prints after its summary.
#pragma once

#include "diff/results/results.h"

enum {
    TERMINAL_EXAMPLES = 2,
    TERMINAL_FINDINGS = 3,
    TERMINAL_HANDFUL = 10, // Where -c or -name selects no more than this, each diff is printed whole.
};

// The most telling diffs are the hottest, and then those of the smallest methods: one that shrank and one that grew.
// This orders the diffs of one `direction`, so that a worker can tell which of its own may be printed.
struct telling {
    int direction; // The sign of the change in size.
    uint64_t cost; // The lowest is the most telling.
};

struct telling telling_of(const struct row *row);

bool terminal_write_diffs(struct results *results, struct buffer *out, struct error *error);
