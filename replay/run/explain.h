// In a worker, gives the row of a differing context what the terminal and the reports need to show it.
#pragma once

#include "replay/report/terminal.h"
#include "replay/run/station.h"

// One worker's. All zeroes is a new one.
struct explainer {
    uint64_t lowest_costs[3][TERMINAL_EXAMPLES]; // For each direction, rising. 0 is none yet.
    struct buffer text, packed;
};

// `attempts` are the compiles that gave the row its reasons. Nothing here changes the row's facts.
void explain_diff(struct explainer *explainer, struct station *station, const struct attempt attempts[SIDES],
                  struct row *row);
