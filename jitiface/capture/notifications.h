// Captures the calls whose arguments are compared word by word, as their meaning says, with no hook of their own.
#pragma once

#include "jitiface/context/marshal.h"

void notify_call(struct output *output, const struct call *call, struct arena *arena);
// A number that has no plan. `name` must last as long as the output.
void notify_number(struct output *output, const char *name, enum output_part part, uint64_t number,
                   struct arena *arena);

// The decision never to inline this method has been reported, so a mark on it just before that is accounted for.
void forget_last_mark(struct output *output, const struct interface *interface, uint64_t method);
// The code does not need what was loaded for an inline that failed. `first` is the count from before it began.
void forget_failed_inline(struct output *output, const struct interface *interface, size_t first);
// Drops those that a live runtime does not act on.
void forget_ahead_of_time_notifications(struct output *output);
