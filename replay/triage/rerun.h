// Repeats a failed compile under watch, in a child of the worker, on a fresh copy of the JIT. So a healthy compile pays
// nothing for being explained, and a second crash costs the worker nothing.
#pragma once

#include "replay/engine/compile.h"
#include "replay/triage/trail.h"

typedef VECTOR(struct past_task) past_tasks;

struct second_try {
    struct trail *trail;
    const char *signature; // Empty where it did not fail.
    const char *state;     // As `crash_report` prints it.
};

// The contexts of the same collection that the attempt's worker had taken before, oldest first.
past_tasks earlier_tasks(struct station *station, const struct attempt *attempt);

// Compiles the earlier tasks' contexts first. Where it cannot try at all, the station has failed. Free the trail.
struct second_try try_again(struct station *station, const struct attempt *attempt, past_tasks earlier);
