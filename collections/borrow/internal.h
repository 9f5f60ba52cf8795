// The inside of `struct borrow_index`, which scan.c writes and answer.c reads.
#pragma once

#include "collections/borrow/answer_table.h"
#include "collections/borrow/borrow_index.h"
#include "collections/borrow/rules.h"
#include "support/map.h"

// Facts about a method or a class that are not the answer to any one query.
enum derived_fact {
    FACT_MARKED,      // A JIT marked this method as a bad inlinee.
    FACT_NO_INLINE,   // This method's attributes forbid inlining, or not.
    FACT_INLINABLE,   // What canInline said of this callee, where it passed.
    FACT_INITIALIZED, // This class, as a context value, or this field's class, has run its constructor.
    FACT_DEFINITION,  // What all instantiations of this method have in common.
    FACT_DENIAL,      // The runtime denied some access.
};

static inline struct hash derived_key(enum derived_fact reduced, uint64_t subject)
{
    return hash_bytes((uint64_t[]){UINT64_MAX - reduced, subject}, 2 * sizeof subject);
}

// In a borrowable answer's `from_ask`, beside the time at which it was seen.
#define STAMP (UINT64_C(1) << 55)

enum {
    MAX_HINT_RANGES = 3,
};

struct borrow_index {
    const struct process *process;
    const struct interface *interface;
    const struct query_rules *rules;
    struct answer_table table;
    struct buffer adopted; // Where the table lies, if it was not filled here.
    struct map times;      // By context number.

    // The runtime gives one relocation hint for a range of addresses, and another for those on either side. There are
    // none of these where the answers show anything else.
    struct hint_range {
        uint64_t low, high, hint;
    } hint_ranges[MAX_HINT_RANGES];
    unsigned hint_range_count;
    struct arena arena;
};

// Fills the index from the process's packs, without the contexts that `skips` accepts. That may be NULL.
bool borrow_index_scan(struct borrow_index *index, struct store *store, const struct process *process,
                       context_filter *skips, void *state, struct error *error);
