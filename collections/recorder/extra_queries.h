// Queries that the recorded JIT did not make, but that borrowing and other JITs need. None of them runs any of the
// program's code.
#pragma once

#include "collections/recorder/recording.h"

// The length of a class's GC layout follows from the target and the class's size. Asks for those that the JIT has not.
void ask_before_gc_layout(struct recording *recording, uint64_t class);

// After the compile. `info` is its CORINFO_METHOD_INFO.
void ask_extra_queries(struct recording *recording, const void *info);
