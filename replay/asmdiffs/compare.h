// The main job: checks one JIT against the recording, or compares two sides.
#pragma once

#include "replay/asmdiffs/explain.h"
#include "replay/run/config.h"

// Returns the exit code.
int run_main_job(const struct run_config *config, struct error *error);

// Compiles the base side as it was recorded, and checks it against the recording. The explainer may be NULL.
void replay_context(struct explainer *explainer, const struct worker_state *worker, struct row *row);
// Compiles both sides, and gives the row their results and its reasons.
void compare_sides(const struct worker_state *worker, struct row *row);

// SuperPMI's -streaming: compiles one context for each line of a stream, with that line's settings.
// `source` is a path, or "stdin". Returns the exit code, which tells nothing of how the compiles went: each reply does.
int run_streaming(const struct run_config *config, const char *source, struct error *error);
