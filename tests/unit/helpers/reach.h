// Checks relocation with capstone's own decoding of operands, which shares nothing with the code that patches them.
#pragma once

#include "jitiface/output.h"

struct reach_counts {
    size_t direct, stubed;
};

// Relocates a copy of the output. Each site must then lead to its target; or, only where that is out of its range, to
// a stub or slot of its own that lies outside every block. Adds to the counts.
bool check_reach(const struct output *output, struct reach_counts *counts, struct arena *arena, struct error *error);
