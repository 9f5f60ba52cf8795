// The inside of `struct borrow_index`, which scan.c writes and answer.c reads.
#pragma once

#include "collections/borrow/answer_table.h"
#include "collections/borrow/borrow_index.h"
#include "collections/borrow/rules.h"
#include "support/map.h"

// Topics that are no query's own.
enum side_topic {
    TOPIC_MARKED,      // A JIT marked this method as a bad inlinee.
    TOPIC_NO_INLINE,   // This method's attributes forbid inlining, or not.
    TOPIC_INLINABLE,   // What canInline said of this callee, where it passed.
    TOPIC_INITIALIZED, // This class, as a context value, or this field's class, has run its constructor.
    TOPIC_DEFINITION,  // What all instantiations of this method have in common.
    TOPIC_DENIAL,      // The runtime denied some access.
};

static inline struct hash side_topic(enum side_topic topic, uint64_t subject)
{
    return hash_bytes((uint64_t[]){UINT64_MAX - topic, subject}, 2 * sizeof subject);
}

enum {
    INITCLASS_NOT_REQUIRED = 0,
    INITCLASS_INITIALIZED = 1,
    MAX_HINT_RANGES = 3,
};

// A query that the release lacks has an index that no entry has.
// clang-format off
#define LENDING_QUERIES(X) \
    X(canInline) X(getCallInfo) X(getClassAttribs) X(getMethodAttribs) X(getMethodInfo) X(getRelocTypeHint) \
    X(getTypeLayout) X(haveSameMethodDefinition) X(initClass) X(isIntrinsic) X(isIntrinsicType) X(isValueClass) \
    X(getFieldInfo) X(resolveToken)
#define LENDING_CONSTANTS(X) \
    X(CORINFO_FLG_BEFOREFIELDINIT) X(CORINFO_FLG_INTRINSIC) X(CORINFO_FLG_INTRINSIC_TYPE) X(CORINFO_FLG_VALUECLASS) \
    X(CORINFO_FLG_ARRAY)
// clang-format on

struct borrow_index {
    const struct interface *interface;
    const struct query_rules *rules;
#define X(name) const struct query *name;
    LENDING_QUERIES(X)
#undef X
#define X(name) uint64_t name;
    LENDING_CONSTANTS(X)
#undef X
    struct ledger ledger;
    struct buffer adopted; // Where the ledger lies, if it was not filled here.
    struct map times;      // By context number.

    // The runtime gives one relocation hint for a range of addresses, and another for those on either side. There are
    // none of these where the answers show anything else.
    struct hint_range {
        uint64_t low, high, hint;
    } hint_ranges[MAX_HINT_RANGES];
    unsigned hint_range_count;
    struct arena arena;
};
