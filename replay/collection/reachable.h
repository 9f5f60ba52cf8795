// The answers of a process that could ever be lent to some of its contexts. A JIT can only ask about a handle that it
// has been given, so these are the closure over the handles in those contexts.
#pragma once

#include "jitiface/context/context.h"
#include "support/map.h"

// Set `process`, and zero the rest.
struct reachable {
    const struct process *process;
    VECTOR(const struct entry *)
        found; // After `reachable_finish`: in the order offered, and without the contexts' own.

    VECTOR(struct candidate) candidates;
    struct map seen;    // By an entry's hash.
    struct map known;   // Words that a JIT may have been given.
    struct map waiting; // By handle, the last candidate that waits for it.
    VECTOR(uint32_t) ready;
    struct arena arena;
};

// These two may come in any order.
void reachable_start_from(struct reachable *reachable, const struct context *context);
void reachable_offer(struct reachable *reachable, const struct entry *entry);

void reachable_finish(struct reachable *reachable);
void reachable_free(struct reachable *reachable);
