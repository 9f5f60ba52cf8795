// Finds the handles whose numbers matter.
#pragma once

#include "replay/determinism/variation.h"

// `varied` differs from the reference. Leaves as few groups moving as keep it so, and `varied` as their compile.
void narrow_handles(const struct worker_state *worker, struct variation *variation, struct compile_result *varied);
// A line for each of the first few groups that move.
void print_moving_handles(const struct worker_state *worker, const struct renumbering *renumbering, struct buffer *out);
