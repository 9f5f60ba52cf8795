// Answers to other queries that follow from an entry, since the runtime works both out in the same way.
#pragma once

#include "jitiface/context/marshal.h"

typedef VECTOR(const struct entry *) entry_list;

entry_list implied_entries(const struct interface *interface, const struct entry *entry, struct arena *arena);

// What getMethodInfo would say of a context's own method, for `explicit_context`. NULL where that is not known.
const struct entry *implied_method_info(const struct interface *interface, const struct context *context,
                                        uint64_t explicit, struct arena *arena);
