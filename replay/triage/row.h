// Puts a compile's result in a row, and explains any failure or miss.
#pragma once

#include "replay/engine/engine.h"

// What went wrong, as lines of text. Of the failures with one signature, at least the smallest context's has it.
#define ATTACHMENT_TRIAGE "triage"
// With that: the options that select the contexts that it takes to fail, each after a space.
#define ATTACHMENT_TRIAGE_OPTIONS "triage options"

// The row gets the result, the printed text and the JIT's metrics. Its first failure, or else its first miss, is
// explained.
void row_take_result(const struct worker_state *worker, const struct compile_result *result, struct row *row);

// Gives the row the failure's signature. For the smallest context of each signature, it also compiles again in a child,
// and attaches a report and the options that repeat the failure.
void explain_failure(const struct worker_state *worker, const struct compile_result *result, struct row *row);
// Gives the row the query that missed, and the callee that it was about.
void explain_miss(const struct worker_state *worker, const struct compile_result *result, struct row *row);
