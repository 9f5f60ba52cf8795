// Rules for borrowing. An answer often depends on only part of its key. That part is the "reduced key", and the answer
// can be borrowed for any key that reduces to the same.
#pragma once

#include "jitiface/context/context.h"

enum timing {
    TIMING_ALWAYS,  // The answer never changes.
    TIMING_BETWEEN, // It holds between two times that it was given, since no answer comes back once it has changed.
    TIMING_EARLY,   // It has also held from the start.
    TIMING_FINAL,   // It also holds from then on.
};

// Names are those of parameters and fields, with spaces between them.
struct rule {
    size_t query;           // KNOWN(name).
    const char *leaves_out; // Of the key.
    const char *unless;     // An answer in which one of these is not 0, or has a type variable, needs a later rule.
    bool assumes_access;    // It leaves out whose access the runtime checked.
    enum timing (*timing)(const struct interface *interface, const struct entry *entry); // NULL for TIMING_ALWAYS.
};

enum {
    MAX_RULES = 3, // For one query.
};

// A query's rules, joined to its plans. Those that leave out most of the key come first.
struct query_rules {
    const struct query *query;
    unsigned count;
    const struct rule *items[MAX_RULES];
    uint16_t *key_roles, *answer_roles; // Bits for each step of the plans: which rules name it.
};

// Returns an array with an element for each query of the interface.
const struct query_rules *rules_prepare(const struct interface *interface, struct arena *arena);

// What the rules need to know of an entry. The pointers lead into the entry, and are NULL where it has no such part.
struct entry_traits {
    unsigned unfit_rules; // A bit for each rule that does not take this answer.
    bool is_private;      // It holds a value that means something only in its own compile.
    bool denies_access;
    uint64_t method;      // The one whose attributes it gives.
    uint64_t *attributes; // They change when a JIT marks the method as a bad inlinee.
    uint64_t *cell;       // The indirection cell of a virtual stub call, which is new at each ask.
};

struct entry_traits entry_traits_of(const struct interface *interface, const struct query_rules *rules,
                                    const struct entry *entry);
struct hash reduced_key(const struct query_rules *rules, unsigned rule, struct key key, struct buffer *scratch);

// The context value that stands for the method being compiled in any compile, or 0 where it is not known.
uint64_t explicit_context(const struct context *context);
// The entry with `explicit` for each ROOT_CONTEXT in its key. It is the entry itself where nothing changes.
const struct entry *with_explicit_context(const struct query_rules *rules, const struct entry *entry, uint64_t explicit,
                                          struct arena *arena);
// Whether the context involves a dynamic method or a collectible type, whose handles the runtime may reuse.
bool context_is_collectible(const struct context *context);
