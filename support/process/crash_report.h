// A scene as text: the signal, whose fault it is, the instructions, the registers and the stack.
#pragma once

#include "support/buffer.h"
#include "support/process/crash_state.h"

// `jit_path` is that of the JIT that was running.
void scene_report(const struct scene *scene, const char *jit_path, struct buffer *out);
