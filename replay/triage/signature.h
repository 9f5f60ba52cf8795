// Names a failure by its cause and its place in the JIT, leaving out whatever belongs to one run or one method.
#pragma once

#include "jitiface/replayer/replayer.h"
#include "support/process/pool.h"

// One line. `crash` is NULL where the worker outlived the compile.
const char *signature_of(const struct crash *crash, const struct compilation *compilation, const char *jit_path,
                         struct arena *arena);
