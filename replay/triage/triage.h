// Explains failures and misses.
#pragma once

#include "replay/engine/engine.h"
#include "support/process/crash_state.h"

// The row gets the result, the printed text and the JIT's metrics. Its first failure, or else its first miss, is
// explained.
void row_take_result(const struct worker_state *worker, const struct compile_result *result, struct row *row);

// Gives the row the failure's signature. For the smallest context of each signature, it also compiles again in a child,
// and attaches a report and the options that repeat the failure.
void explain_failure(const struct worker_state *worker, const struct compile_result *result, struct row *row);
// Gives the row the query that missed, and the callee that it was about.
void explain_miss(const struct worker_state *worker, const struct compile_result *result, struct row *row);

// Names a failure by its cause and its place in the JIT, leaving out whatever belongs to one run or one method. It is
// one line, in the worker's arena.
const char *failure_signature(const struct worker_state *worker, const struct compile_result *result);

// A crash state as text: the signal, whose fault it is, the instructions, the registers and the stack.
// `jit_path` is that of the JIT that was running.
void crash_report(const struct crash_state *state, const char *jit_path, struct buffer *out);

// Tells whether a compile that never finished in a recorded process was the JIT's failure, or was only interrupted, as
// background compiles are at any exit. It replays the context in a child, on the JIT that recorded it. Gives the
// signature of a crash, an assert or a hang, in the arena; or NULL for anything else, and where that JIT is no longer
// at its path.
const char *unfinished_failure(const struct context *context, const char *jit_path, uint64_t megabytes,
                               struct arena *arena);
