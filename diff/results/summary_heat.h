// What the summary and the reports say of a profile.
#pragma once

#include "diff/results/results.h"

// The end of a query on rows, but for its number.
#define HOTTEST " ORDER BY samples DESC, collection, context LIMIT"

enum {
    HEAT_LINES = 10,
};

struct heat_line {
    const char *label;
    uint64_t count, whole; // The whole is never 0.
};

// Returns how many there are, which is 0 without a profile.
size_t heat_lines(const struct results *results, struct heat_line lines[HEAT_LINES]);

// A failure of SQLite's is left in the database for the caller to check.
void summarize_heat(struct results *results, struct buffer *out);
