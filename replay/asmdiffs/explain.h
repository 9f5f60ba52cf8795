// In a worker, aligns the sides of a differing context, checks its debug ranges, weighs it, and gives its row what the
// terminal and the reports need to show it.
#pragma once

#include "diff/profile/profile.h"
#include "diff/results/facts.h"
#include "replay/run/run.h"

// One worker's. Set `config`, and zero the rest.
struct explainer {
    const struct run_config *config;
    struct best_examples best;
    struct buffer text, compressed;
    struct profile *profile; // Or NULL.
};

// `results` are the compiles that gave the row its result: one for each side where it has reasons, and else at least
// the one whose debug ranges -check-debug wants, as the last. Nothing here changes the row's result or its reasons, and
// a crash or a hang here costs only this work.
void explain_row(struct explainer *explainer, const struct worker_state *worker, const struct compile_result *results,
                 size_t count, struct row *row);
