// `replay minimize`: cuts a context that fails or differs down to a small repro.
#pragma once

#include "collections/selection/selection.h"
#include "replay/engine/config.h"

struct minimize_config {
    const char *output;
    const char *program; // Ours, for the command that replays the repro.

    // What to keep in place of a failure or a diff.
    const char *test; // A command, or NULL.
    bool determinism;
    uint64_t seed;
};

// Returns the exit code.
int run_minimize(const struct minimize_config *asked, const struct engine_config *config,
                 const struct selector *selector, struct error *error);
