// What the files of this folder share.
#pragma once

#include "jitiface/capture/capture.h"

// Adds a relocation wherever the output's bits depend on where something was placed, so that it compares by where it
// leads:
// - From cold code, and over more than a megabyte, the arm64 JIT reaches its own labels and constants by an ADRP and an
//   add or a load.
// - In JIT code, runtime async puts addresses of the code in the data.
// - With JitELTHookEnabled, JIT code calls a function in the JIT's own `library`. Any address in that
//   becomes ADDRESS_IN_JIT, unless the replayed context, which may be NULL, was recorded with something there.
void add_implied_relocations(struct output *output, struct address_range library, const struct context *replayed,
                             struct arena *arena);

// Captures a call whose arguments are compared word by word, as its meaning says.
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
