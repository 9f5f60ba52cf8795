// Puts a compile's result in a row, and explains any failure or miss.
#pragma once

#include "replay/engine/engine.h"

// The row gets the result, the printed text and the JIT's metrics. Its first failure, or else its first miss, is
// explained.
void row_take_result(const struct worker_state *worker, const struct compile_result *result, struct row *row);

// Gives the row the failure's signature. For the smallest context of each signature, it also compiles again in a child,
// and attaches a report and the options that repeat the failure.
void explain_failure(const struct worker_state *worker, const struct compile_result *result, struct row *row);
// Gives the row the query that missed, and the callee that it was about.
void explain_miss(const struct worker_state *worker, const struct compile_result *result, struct row *row);
