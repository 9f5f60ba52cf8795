// Writes a new collection from the contexts of others: all that merge, copy and strip do.
#pragma once

#include "replay/cli/options.h"

enum transfer_kind {
    TRANSFER_MERGE, // All of every argument.
    TRANSFER_COPY,  // What the options select, or all; and what can be saved, where the argument is damaged.
    TRANSFER_STRIP, // What they do not select.
};

// The options that copy and strip have to themselves.
extern const struct option transfer_options[];

// Takes its paths and its selection from the command line. Returns the exit code.
int run_transfer(enum transfer_kind kind, struct error *error);
