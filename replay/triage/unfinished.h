// Tells whether a compile that never finished in a recorded process was the JIT's failure, or was only interrupted, as
// background compiles are at any exit.
#pragma once

#include "jitiface/context/context.h"

// Replays the context in a child, on the JIT that recorded it. Gives the signature of a crash, an assert or a hang, in
// the arena; or NULL for anything else, and where that JIT is no longer at its path.
const char *unfinished_failure(const struct context *context, const char *jit_path, uint64_t megabytes,
                               struct arena *arena);
