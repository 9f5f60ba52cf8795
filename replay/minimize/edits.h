// The edits of a diff: its runs of changed instructions, by their signatures.
#pragma once

#include "jitiface/output.h"
#include "support/hash.h"

struct edit {
    struct hash signature;
    const char *text; // Lines that begin with - and +.
};

struct edits {
    struct edit *items;
    size_t count, capacity;
};

// Where some edit adds, removes or replaces an instruction, those that only change registers, numbers or padding are
// left out, since they are its side effects. A diff that changes no instruction is one edit, which stands for its
// reasons. `names` is a `struct context_names`.
bool edits_between(const struct output *base, const struct output *diff,
                   const char *(*name_of)(void *names, uint64_t value), void *names, struct arena *arena,
                   struct edits *edits, struct error *error);

bool edits_hold(const struct edits *edits, struct hash signature);
