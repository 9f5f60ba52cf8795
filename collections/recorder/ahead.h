// Questions that the recorded JIT did not ask, and that lending needs. None of them runs any of the program's code.
#pragma once

#include "jitiface/description/interface.h"
#include "support/map.h"

#define AHEAD_QUERIES(X) \
    X(canInline) \
    X(getClassAttribs) X(getRuntimeTypePointer) X(getTypeDefinition) X(getTypeLayout) X(isIntrinsicType) X(isValueClass)

// A query is NULL where the release has none.
struct ahead_queries {
#define X(name) const struct query *name;
    AHEAD_QUERIES(X)
#undef X
    uint32_t layout_node_size;
    uint64_t shared_flag;     // Of a class.
    struct known_field scope; // In a CORINFO_METHOD_INFO.
};

struct ahead_queries ahead_queries_of(const struct interface *interface);

struct ahead_state {
    VECTOR(struct marked_callee {
        uint64_t method;
        uint64_t can_inline; // What the runtime said just before the mark.
    }) marked_callees;
    struct map lasting_classes; // Those that are known not to be collectible.
    struct map laid_out_classes;
};

struct recording;

// Once a method is marked as a bad inlinee, the runtime no longer tells whether it would have let it be inlined.
void ask_before_mark(struct recording *recording, uint64_t method);

// After the compile. `info` is its CORINFO_METHOD_INFO.
void ask_ahead(struct recording *recording, const void *info);
