// In a worker, aligns the sides of a differing context, checks its debug ranges, weighs it, and gives its row what the
// terminal and the reports need to show it.
#pragma once

#include "diff/profile/profile.h"
#include "diff/report/terminal.h"
#include "replay/engine/compile.h"

// One worker's. All zeroes is a new one.
struct explainer {
    uint64_t lowest_costs[3][TERMINAL_EXAMPLES]; // For each direction, rising. 0 is none yet.
    struct buffer text, packed;
    struct profile *profile; // Or NULL.
};

// `attempts` are the compiles that gave the row its result: one for each side where it has reasons, and else at least
// the one whose debug ranges -check-debug wants, as the last. Nothing here changes the row's result or its reasons, and
// a crash or a hang here costs only this work. The explainer may be NULL where there are no reasons.
void explain_row(struct explainer *explainer, struct station *station, const struct attempt *attempts, size_t count,
                 struct row *row);
