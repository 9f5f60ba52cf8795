// A run makes a row of each selected context in a worker, gathers the rows, and writes the outputs.
#pragma once

#include "diff/results/results.h"
#include "replay/engine/pass.h"
#include "replay/run/config.h"

struct run {
    const struct run_config *config;
    struct engine *engine;
    struct results results;
};

// What sets replay, asmdiffs and the other such verbs apart. Only `name` and `process_context` are needed.
struct run_kind {
    const char *name;
    void *state;
    bool has_diff_columns; // Rows have two sides, though there may be one JIT.

    // In the parent, before the workers start.
    bool (*prepare)(void *state, struct run *run, struct error *error);
    // In a worker. Fills in the row's sides and verdict. The task is as in `struct pass`.
    void (*process_context)(void *state, const struct worker_state *worker, struct task task, struct row *row);
    // In the parent, for each row.
    void (*receive)(void *state, struct run *run, struct task task, const struct row *row);
    // In the parent, after the workers have ended. May add facts to the results.
    void (*conclude)(void *state, struct run *run);
};

// Returns the exit code.
int run_contexts(const struct run_kind *kind, const struct run_config *config, struct error *error);
