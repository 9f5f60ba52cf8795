// The lengths of the three arrays that come with no count.
#pragma once

#include "jitiface/context/marshal.h"

// In bytes; UINT64_MAX where it cannot be known.
uint64_t length_by_rule(const struct call *call, const struct source *rule, const void *array);

// The room that one item of a PGO schema takes in the data, in bytes.
struct pgo_extent {
    uint64_t size, alignment;
};
struct pgo_extent pgo_extent_of(const struct interface *interface, const void *item);
