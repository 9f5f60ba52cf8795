// Passes queries to the runtime, the recorded JIT's and the recorder's own, and adds them to the context.
#pragma once

#include "collections/recorder/recording.h"

// The handlers of a recording's `object` and `namer`.
uint64_t recording_handle_call(struct object *self, uint64_t *frame, unsigned slot);
bool recording_ask_for_name(struct namer *namer, const struct query *query, uint64_t *frame);

// Adds the request and the method's short name to a new context. `frame` is that of compileMethod.
void recording_ask_before_compile(struct recording *recording, const uint64_t *frame);

// For queries that are not the recorded JIT's own. The runtime may throw, so they must be asked under a trap.
void runtime_run_trapped(const struct recording *recording, void (*function)(void *), void *argument);
// The same, inside `recording_try`.
void recording_run_trapped(struct recording *recording, void (*function)(void *), void *argument);
// Asks the runtime only if the context has no answer yet. Returns false for a missing query, where the context's
// answer is a throw, and where a mark hides the answer.
bool recording_ask(struct recording *recording, const struct query *query, uint64_t *frame);
// The same for another JIT's query. Any mark that the answer shows is added to the context too.
bool recording_ask_again(struct recording *recording, const struct query *query, uint64_t *frame);
// Asks, and leaves the answer out of the context. A missing query gives 0.
uint64_t recording_peek(struct recording *recording, const struct query *query, uint64_t *frame);
// The frame of a call with these arguments.
#define ARGUMENTS(...) ((uint64_t[1 + REGISTER_ARGUMENTS]){0, __VA_ARGS__})
// Keeps the query and the answer that the frame holds, without asking.
void recording_keep(struct recording *recording, const struct query *query, uint64_t *frame);
// Asks for the names of the output's inlinees, and of the addresses in the entries from `first` on.
void recording_ask_names(struct recording *recording, size_t first, const struct output *output);
