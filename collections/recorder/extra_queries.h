// Queries that the recorded JIT did not make, but that borrowing and other JITs need. None of them runs any of the
// program's code.
#pragma once

#include "collections/recorder/recording.h"

// The length of a class's GC layout follows from the target and the class's size. Asks for those that the JIT has not.
void ask_before_gc_layout(struct recording *recording, uint64_t class);

// Call it after the compile.
void ask_extra_queries(struct recording *recording);
