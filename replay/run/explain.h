// In a worker, aligns the sides of a differing context, checks its debug ranges, weighs it, and gives its row what the
// terminal and the reports need to show it.
#pragma once

#include "diff/profile/profile.h"
#include "replay/report/terminal.h"
#include "replay/run/station.h"

// One worker's. All zeroes is a new one.
struct explainer {
    uint64_t lowest_costs[3][TERMINAL_EXAMPLES]; // For each direction, rising. 0 is none yet.
    struct buffer text, packed;
    struct profile *profile; // Or NULL.
};

// `attempts` are the compiles that gave the row its reasons. Nothing here changes its result or its reasons.
void explain_diff(struct explainer *explainer, struct station *station, const struct attempt attempts[SIDES],
                  struct row *row);
