// Gives a context's handles and addresses other numbers, and takes them back out of the output.
//
// A handle keeps its low three bits, which hold tags, and the width that decides how it is encoded. Null and the small
// special values stay as they are.
#pragma once

#include "jitiface/context/context.h"

// Values that move together: one handle, or addresses so close that the JIT may reach one from another.
struct handle_group {
    uint64_t first, last; // Without their tags.
    uint64_t moved_first;
    bool moves; // The caller may clear this.
    enum value_kind kind;
    const char *query; // The first in which it occurs.
};

struct renumbering {
    const struct context *context;
    struct arena *arena;
    VECTOR(struct handle_group) groups;  // By their old numbers.
    VECTOR(struct handle_group *) moved; // The same, by their new ones.
    uint32_t pinned;                     // Values that must stay, as they could not be taken back out of the code.
};

// An odd seed reverses the order of the handles, and an even one shuffles it. All of it lives in the arena.
struct renumbering renumbering_plan(const struct context *context, uint64_t seed, struct arena *arena);
// The context with the groups moved that are to move.
struct context renumbering_apply(const struct renumbering *renumbering);
// The answer about an address that the JIT has computed from a moved one; or NULL. `context` is the renumbered one.
const struct entry *renumbering_answer(const struct renumbering *renumbering, const struct context *context,
                                       struct key key);
// Puts the old numbers in an output of the renumbered context, where it is not like the original context's output.
void renumbering_undo(const struct renumbering *renumbering, struct output *output, const struct output *original);
