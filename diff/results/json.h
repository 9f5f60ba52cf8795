// The summary as JSON. docs/output.md gives its fields.
#pragma once

#include "diff/results/results.h"

// A failure of SQLite's is left in the database for the caller to check.
void json_write(struct results *results, struct buffer *out);
