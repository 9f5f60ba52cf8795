// Relocations that the JIT makes use of without reporting them.
#pragma once

#include "jitiface/output.h"

// From cold code, and over more than a megabyte, the arm64 JIT reaches its own labels and constants by an ADRP and an
// add or a load, whose bits depend on where the blocks lie. This adds a pair of relocations for each, so that they
// compare by where they lead.
void add_implied_relocations(struct output *output, struct arena *arena);
