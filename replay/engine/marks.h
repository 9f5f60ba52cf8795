// Compiles a context with only those of its inherited bad-inlinee marks that the side's own JIT would have made.
//
// A mark stands if the JIT makes it in the context that made it when recorded. That is known without a further compile
// where any worker has compiled that context already.
#pragma once

#include "collections/selection/markers.h"

// In memory that the workers share. A slot holds the hash of a JIT, its settings and a context in which that JIT made
// every recorded mark.
struct remade_marks {
    uint64_t slots[1 << 18];
};

// One worker's. All zeroes is a new one.
struct mark_checks {
    struct markers markers;
    struct map verdicts; // By the hash of a JIT, its settings, a marking context and a method.
};

struct station;
struct attempt;

// As `station_compile`, which calls it. It may compile several times, and leaves the marks in the attempt's options.
void compile_with_own_marks(struct station *station, struct attempt *attempt);
