// Where a replayed JIT is told that its code and data will run. Both sides of a diff start at the same address, so
// equal code is equal bytes. The JIT writes through other pointers; these are never mapped.
#pragma once

#include "jitiface/context/context.h"
#include "jitiface/replayer/heap.h"

// Answers a call of allocMem. The writable memory is zeroed, and in the heap.
void layout_blocks(const struct context *context, uint64_t rebase, void *arguments, struct heap *heap);
