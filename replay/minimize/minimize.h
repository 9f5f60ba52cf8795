// The course of `replay minimize`.
#pragma once

#include "support/error.h"

#include <stdint.h>

// What to keep in place of a failure or a diff.
struct minimize_options {
    const char *test; // A command, or NULL.
    bool determinism;
    uint64_t seed;
};

// Returns the exit code.
int run_minimize(struct minimize_options asked, struct error *error);
