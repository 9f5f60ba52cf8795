// Compiles each recorded method again with the JITs and settings of `record -with`, to add their queries to its
// context.
#pragma once

#include "collections/recorder/recording.h"

// NULL where the recording has none. Call it once for a recorded JIT, after its settings are known.
struct extra_jits *extra_jits_plan(struct recorded_jit *jit);

// Call it when the recorded compile has made its code.
void extra_jits_compile(struct extra_jits *extras, struct recording *recording);
