// Takes each selected context through a judge in a worker, gathers the rows, and writes what the options ask for.
#pragma once

#include "diff/results/results.h"
#include "replay/engine/compile.h"

struct run {
    struct selection selection;
    struct sides sides;
    struct station station; // Each worker has its own copy.
    struct results results;
};

// What sets replay, asmdiffs and the other such verbs apart. Only `name` and `judge` are needed.
struct run_kind {
    const char *name;
    void *state;
    bool has_diff_columns; // Rows have two sides, though there may be one JIT.

    // In the parent, before the workers start.
    bool (*prepare)(void *state, struct run *run, struct error *error);
    // In a worker. Fills in the row's sides and verdict.
    void (*judge)(void *state, struct station *station, struct row *row);
    // In the parent, for each row.
    void (*receive)(void *state, struct run *run, struct task task, const struct row *row);
    // In the parent, after the workers have ended. May add to the summary.
    bool (*conclude)(void *state, struct run *run, struct buffer *summary, struct error *error);
};

// Returns the exit code.
int run_contexts(const struct run_kind *kind, struct error *error);
