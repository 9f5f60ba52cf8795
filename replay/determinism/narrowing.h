// Finds the handles whose numbers matter.
#pragma once

#include "replay/determinism/variation.h"

// `varied` differs from the reference. Leaves as few groups moving as keep it so, and `varied` as their compile.
void narrow_handles(struct station *station, struct variation *variation, struct attempt *varied);
// A line for each of the first few groups that move.
void print_moving_handles(struct station *station, const struct renumbering *renumbering, struct buffer *out);
