// The files that -details, -json and -f ask for. They are opened before the run, so that a bad path is refused at once,
// and get their names only when all are whole.
#pragma once

#include "replay/results/results.h"
#include "support/file.h"

// All zeroes has none.
struct outputs {
    struct new_file files[3];
};

bool outputs_open(struct outputs *outputs, struct error *error);
bool outputs_write(struct outputs *outputs, struct results *results, struct error *error);
void outputs_discard(struct outputs *outputs);
