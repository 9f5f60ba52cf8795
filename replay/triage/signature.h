// Names a failure by its cause and its place in the JIT, leaving out whatever belongs to one run or one method.
#pragma once

#include "replay/engine/engine.h"

// One line, in the worker's arena.
const char *failure_signature(const struct worker_state *worker, const struct compile_result *result);
