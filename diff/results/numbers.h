// Numbers as people read them, with thousands separated.
#pragma once

#include "support/arena.h"

const char *format_count(struct arena *arena, uint64_t count);
// With a sign, unless it is 0.
const char *format_change(struct arena *arena, int64_t change);
// The change as a share of the base; empty where the base is 0.
const char *format_growth(struct arena *arena, double base, double diff);
// The part as a share of the whole, such as "12.50%".
const char *format_share(struct arena *arena, uint64_t part, uint64_t whole);
