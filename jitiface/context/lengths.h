// The lengths of the three arrays that come with no count.
#pragma once

#include "jitiface/context/marshal.h"

// In bytes; UINT64_MAX where it cannot be known.
uint64_t length_by_rule(const struct call *call, const struct source *rule, const void *array);
