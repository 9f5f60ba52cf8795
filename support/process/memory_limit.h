// Limits a worker's memory. It goes by the resident size, so it holds however the JIT allocates, and under a sanitizer.
#pragma once

#include "support/process/shared.h"

// From now on, a step that takes more than this many megabytes ends the process, which notes its stack. 0 is no limit.
void memory_limit_start(const struct worker_shared *shared, uint64_t megabytes);

// Whether all the steps so far have together leaked about as much as one may take.
bool memory_has_leaked(void);
