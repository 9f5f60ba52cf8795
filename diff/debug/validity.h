// Internal to this folder: the checks of one output by itself, which the check of a diff also runs on each side.
#pragma once

#include "diff/debug/debug_check.h"

struct checked_side {
    struct debug_check *check;
    const struct output *output;
    const struct listing *listing;     // May be NULL until a finding needs it.
    const struct alignment *alignment; // NULL for an output by itself.
    unsigned number;                   // In the alignment.
    struct endpoints endpoints;

    // Set by `check_side`: for each native offset and the end of the code, 1 + the index of the instruction that starts
    // there, or 0.
    uint32_t *starts;
    uint32_t code_size;
    uint32_t not_checked;
};

// Finds the side's endpoints, and checks them by themselves.
void check_side(struct checked_side *side);

static inline bool starts_instruction(const struct checked_side *side, uint32_t offset)
{
    return offset <= side->code_size && side->starts[offset];
}

// Adds a finding of the endpoint's description and `problem`. Shows the code around `offset`, and in a diff also
// `rows_after` more rows.
void report_endpoint(struct checked_side *side, const struct endpoint *endpoint, const char *problem, uint32_t offset,
                     uint32_t rows_after);
