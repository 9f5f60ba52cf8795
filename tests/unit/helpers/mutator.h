// Makes one small change to an output that the verdict must report.
#pragma once

#include "jitiface/output.h"

struct mutation {
    unsigned reason; // The one `enum diff_reason` that it must give.
    const char *what;
};

// Flips a bit of code or data outside every relocation's field, or of GC, EH, unwind or debug information; or changes a
// relocation's kind, target or addend. Changes the output in place, so give it a clone.
struct mutation mutate_output(struct output *output, uint64_t *seed);
