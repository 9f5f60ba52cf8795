// Compiles a context with only those of its inherited bad-inlinee marks that the side's own JIT would have made.
//
// The JIT is first answered as if there were no marks. Mostly it makes each of them again at once. Where it goes on to
// try the inline, the context that made the mark decides: the mark stands if the JIT makes it there. If the collection
// no longer has that context, the mark stands for neither side.
#pragma once

#include "collections/store/store.h"

// One worker's. All zeroes is a new one.
struct mark_checks {
    struct map verdicts; // By the hash of a JIT, its settings, a process and a method.
    const struct stored_pack *stored;
    struct pack pack; // That of the last marking context.
};

struct station;
struct attempt;

// As `station_compile`, which calls it. It may compile several times, and leaves the marks in the attempt's options.
void compile_with_own_marks(struct station *station, struct attempt *attempt);
