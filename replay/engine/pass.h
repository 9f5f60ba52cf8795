// A pass takes a pool of new workers through selected contexts, once each. A run can have several passes, as when it
// compiles one side alone.
#pragma once

#include "replay/engine/engine.h"
#include "support/progress.h"

struct pass {
    void *state;
    // In a worker: appends the reply for the present context.
    void (*work)(void *state, const struct worker_state *worker, struct task task, struct buffer *reply);
    reply_function *receive; // A task's group is an index into the packs, and its item one into that pack's positions.

    // Optional.
    const selected_packs *packs; // In place of the selection's.
    bool new_jit_for_each_pack;  // One worker then compiles the whole pack, in order.
    unsigned workers;
    const struct limits *limits;
    bool *stop;

    struct progress progress; // `receive` must hide it before it prints.
};

bool pass_run(struct engine *engine, struct pass *pass, struct error *error);

// Runs a pass that only compiles; it sets the pass's first three fields. Gives the results by pack, and by position in
// the stored pack; or NULL.
struct side_result **pass_compile(struct engine *engine, struct pass pass,
                                  struct compile_result (*compile_one)(const struct worker_state *worker),
                                  struct arena *arena, struct error *error);
