// The main job's two kinds of run. Each returns the exit code.
#pragma once

#include "replay/run/run.h"

// Replays one JIT, and checks its output against the recording.
int run_replay(struct error *error);
// Compares the two sides.
int run_asmdiffs(struct error *error);

// The judge of `run_replay`. Its state may be NULL.
void judge_replay(void *state, struct station *station, struct row *row);

// Compiles both sides, and gives the row their results and the verdict. Leaves the compiles in `attempts`.
void compare_sides(struct station *station, struct attempt attempts[SIDES], struct row *row);
