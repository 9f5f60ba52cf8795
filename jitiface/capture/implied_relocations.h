// Relocations that the JIT makes use of without reporting them.
#pragma once

#include "jitiface/context/context.h"

struct address_range {
    uint64_t start, size;
};

static inline bool range_has(struct address_range range, uint64_t address)
{
    return address - range.start < range.size;
}

// The loaded library that holds the address; empty where none does.
struct address_range library_at(const void *address);

// Adds a relocation wherever the output's bits depend on where something was placed, so that it compares by where it
// leads:
// - From cold code, and over more than a megabyte, the arm64 JIT reaches its own labels and constants by an ADRP and an
//   add or a load.
// - Live, runtime async puts addresses of the code in the data.
// - Live, a JIT that is told to make profiler hooks of its own calls a function of its library, `jit`. Any address in
//   that becomes ADDRESS_IN_JIT, unless the replayed context, which may be NULL, was recorded with something there.
void add_implied_relocations(struct output *output, struct address_range library, const struct context *replayed,
                             struct arena *arena);
