// The files that -details, -json, -f and -diffMCList ask for. They are opened before the run, so that a bad path is
// refused at once, and get their names only when all are whole.
#pragma once

#include "diff/results/results.h"

// All zeroes has none.
struct outputs {
    struct new_file files[4];
};

bool outputs_open(struct outputs *outputs, const struct results *results, struct error *error);
// Saves the results file too.
bool outputs_write(struct outputs *outputs, struct results *results, struct error *error);
void outputs_discard(struct outputs *outputs);

// What these leave in `out` is still to be written.
bool details_write(struct results *results, struct new_file *file, struct buffer *out, struct error *error);
void json_write(struct results *results, struct buffer *out);
