// Lists rows in groups by their failure, with the smallest context of each explained.
#pragma once

#include "diff/results/results.h"

struct grouping {
    const char *title;
    const char *condition;   // In SQL, on a row.
    const char *explanation; // The kind of attachment that holds lines of text.
    const char *selection;   // And the kind that holds the options that select what repeats it.
    bool can_be_debugged;
};

// A failure of SQLite's is left in the database for the caller to check.
void summarize_groups(struct results *results, const struct grouping *grouping, struct buffer *out);
