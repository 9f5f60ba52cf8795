// Questions that the recorded JIT did not ask, and that lending and other JITs need. None of them runs any of the
// program's code.
#pragma once

#include "collections/recorder/marks.h"
#include "jitiface/capture/implied_relocations.h"
#include "support/map.h"

struct ahead_state {
    bool ahead_of_time, may_inline; // As the compile's flags say.
    struct address_range jit;       // Its library.
    struct mark_notes marks;
    // Each pointer to one of a call's arguments that came back in an answer, with the number that stands for it.
    VECTOR(struct argument_pointer {
        uint64_t pointer;
        uint64_t number;
    }) argument_pointers;
    struct map lasting_classes; // Those that are known not to be collectible.
    struct map laid_out_classes;
};

struct recording;

// The length of a class's GC layout follows from the target and the class's size. Asks for those that the JIT has not.
void ask_before_gc_layout(struct recording *recording, uint64_t class);

// After the compile. `info` is its CORINFO_METHOD_INFO.
void ask_ahead(struct recording *recording, const void *info);
