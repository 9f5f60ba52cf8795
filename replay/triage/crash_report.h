// A crash state as text: the signal, whose fault it is, the instructions, the registers and the stack.
#pragma once

#include "support/buffer.h"
#include "support/process/crash_state.h"

// `jit_path` is that of the JIT that was running.
void crash_report(const struct crash_state *state, const char *jit_path, struct buffer *out);
