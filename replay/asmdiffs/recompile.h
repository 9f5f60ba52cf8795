// Compiles a context once more, for what the JIT tells only when a setting asks for it.
#pragma once

#include "replay/engine/engine.h"

// Both are NULL where the compile missed, failed or made other code than the first.
struct recompiled {
    const struct output *rich; // Made under RichDebugInfo.
    const char *printed;
};

// `first` made code. With `disassemble`, the JIT is asked for its listing too.
struct recompiled recompile(const struct worker_state *worker, const struct compile_result *first, bool disassemble);

// Gives the output the inline tree and the rich mappings of another, which may be NULL.
void take_inline_scopes(struct output *output, const struct output *from);
