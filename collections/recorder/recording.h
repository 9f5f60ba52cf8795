// Records one compile.
#pragma once

#include "collections/recorder/recorded_jit.h"

// Makes the runtime's call of compileMethod. `settings_asked` counts the settings that the JIT reads on this thread.
uint64_t record_compile(struct recorded_jit *jit, uint64_t *frame, const unsigned *settings_asked);
