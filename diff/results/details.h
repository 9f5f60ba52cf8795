// The CSV of -details: SuperPMI's columns, the metrics, and then ours.
#pragma once

#include "diff/results/results.h"

enum {
    OUTPUT_FLUSH_BYTES = 1 << 16,
};

// What is left in `out` is still to be written.
bool details_write(struct results *results, struct new_file *file, struct buffer *out, struct error *error);
