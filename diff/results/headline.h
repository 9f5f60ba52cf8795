// The outcome of a whole run: its verdict line, its exit code, and the command that would cure its misses.
#pragma once

#include "diff/results/exit_code.h"
#include "diff/results/results.h"

// The line that heads every output. It says "No diffs" only where every selected context was compared and nothing
// failed. It holds no text of the user's. The results must be finished, and the text is in their arena.
const char *results_verdict(struct results *results);
// A shell command that records the answers that were missed, or NULL where none would.
const char *results_cure(struct results *results);

enum exit_code results_exit_code(const struct results *results);
