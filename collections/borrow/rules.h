// Which part of a question its answer depends on. That part is the question's "topic", and an answer is lent to any
// question on the same topic.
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

// A query's rules, widest first, joined to its plans.
struct query_rules {
    const struct query *query;
    unsigned count;
    const struct rule *items[MAX_RULES];
    uint16_t *key_roles, *answer_roles; // For each step.
};

// One for each query.
const struct query_rules *rules_prepare(const struct interface *interface, struct arena *arena);

// What one pass over an entry shows. The pointers lead into the entry, and are NULL where it has no such part.
struct reading {
    unsigned unfit_rules; // A bit for each rule that does not take this answer.
    bool is_private;      // It holds a value that means something only in its own compile.
    bool denies_access;
    uint64_t method;      // The one whose attributes it gives.
    uint64_t *attributes; // These show a mark from when it is made.
    uint64_t *cell;       // That of a virtual stub call, which is new at each ask.
};

struct reading read_answer(const struct interface *interface, const struct query_rules *rules,
                           const struct entry *entry);
struct hash topic_of(const struct query_rules *rules, unsigned rule, struct key key, struct buffer *scratch);

// The context value that stands for the method being compiled in any compile, or 0 where it is not known.
uint64_t explicit_context(const struct context *context);
// The same question without ROOT_CONTEXT, as far as that can be said. It is the entry itself where nothing changes.
const struct entry *restate(const struct query_rules *rules, const struct entry *entry, uint64_t explicit,
                            struct arena *arena);
// Whether some of the context's handles may later stand for something else.
bool context_is_mortal(const struct context *context);
