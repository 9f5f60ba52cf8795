// Passes on what the JITs print, one whole compile at a time, so that workers' dumps never interleave. It goes where
// the summary does, or is appended to the file that a side's JitStdOutFile names.
#pragma once

#include "replay/run/reporting.h"
#include "support/progress.h"

// All zeroes is closed.
struct printed {
    const char *paths[SIDES];
    int files[SIDES];
};

bool printed_open(struct printed *printed, const struct run_config *config, struct error *error);
bool printed_pass_on(struct printed *printed, const struct row *row, struct progress *progress, struct error *error);
void printed_close(struct printed *printed);
