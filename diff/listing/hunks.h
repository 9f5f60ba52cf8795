// Classifies the difference between two listings, and groups the changed rows into hunks.
#pragma once

#include "diff/listing/alignment.h"

// Needs no alignment. With any answer but CODE_REORDERED and CODE_OTHER, the instructions pair up one to one.
enum code_change classify_code(const struct instructions *base, const struct instructions *diff);

// Sets the hunks and the signatures.
void find_hunks(struct alignment *alignment, struct arena *arena);
