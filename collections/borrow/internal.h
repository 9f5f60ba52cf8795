// A borrow index holds what the runtime told one recorded process. scan.c fills it, and answer.c reads it.
#pragma once

#include "collections/borrow/answer_table.h"
#include "collections/borrow/borrow_index.h"
#include "collections/borrow/rules.h"

// Facts about a method or a class that are not the answer to any one query.
enum derived_fact {
    FACT_MARKED,      // A JIT marked this method as a bad inlinee.
    FACT_NO_INLINE,   // This method's attributes forbid inlining, or not.
    FACT_INLINABLE,   // What canInline said of this callee, where it passed.
    FACT_INITIALIZED, // This class, as a context value, or this field's class, has run its constructor.
    FACT_DEFINITION,  // What all instantiations of this method have in common.
    FACT_DENIAL,      // The runtime denied some access.
};

static inline struct hash derived_key(enum derived_fact kind, uint64_t subject)
{
    return hash_bytes((uint64_t[]){UINT64_MAX - kind, subject}, 2 * sizeof subject);
}

// Set in the `from_ask` of an answer that `borrow_index_carry` wrote. The lower bits are the time at which it was seen.
#define STAMP (UINT64_C(1) << 55)

enum {
    MAX_HINT_RANGES = 3,
};

struct borrow_index {
    const struct process *process;
    const struct interface *interface;
    const struct query_rules *rules;
    struct answer_table table;
    struct buffer file; // The cache file that the table lies in, if it was read from one.
    struct map times;   // By context number.

    // The runtime gives one relocation hint for a range of addresses, and another for those on either side. There are
    // none of these where the answers show anything else.
    struct hint_range {
        uint64_t low, high, hint;
    } hint_ranges[MAX_HINT_RANGES];
    unsigned hint_range_count;
    struct arena arena;
};

// Makes an index that has the times of the process's contexts, and no answers yet. Free it even where this fails.
bool borrow_index_begin(struct borrow_index *index, struct store *store, const struct process *process,
                        struct error *error);
// Fills the index from the process's packs, without the contexts that `skips` accepts. That may be NULL.
bool borrow_index_scan(struct borrow_index *index, struct store *store, context_filter *skips, void *state,
                       struct error *error);
void borrow_index_free(struct borrow_index *index);

// Answers to other queries that follow from an entry, since the runtime works both out in the same way.
typedef VECTOR(const struct entry *) entry_list;

entry_list implied_entries(const struct interface *interface, const struct entry *entry, struct arena *arena);

// What getMethodInfo would say of a context's own method, for `explicit_context`. NULL where that is not known.
const struct entry *implied_method_info(const struct interface *interface, const struct context *context,
                                        uint64_t explicit, struct arena *arena);
