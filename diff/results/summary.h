// The short summary that a run prints.
#pragma once

#include "diff/results/results.h"

bool summary_write(struct results *results, struct buffer *out, struct error *error);

// The parts of it. A failure of SQLite's is left in the database for the caller to check.
void summarize_failures(struct results *results, struct buffer *out);
void summarize_misses(struct results *results, struct buffer *out);
// The title, and the first column of each row as an indented line; nothing where there are no rows.
void summary_rows(struct results *results, const char *title, const char *sql, struct buffer *out);
// Likewise, with the second column after it: a method's name, cut to fit.
void summary_methods(struct results *results, const char *title, const char *sql, struct buffer *out);
