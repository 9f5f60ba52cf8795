// Works out answers that no recording has.
#pragma once

#include "jitiface/replayer/replayer.h"

// PGO counters, for a JIT that instruments the method differently. They are laid out as the runtime would, from where
// the recorded ones began.
struct found_answer synthesize_counters(const struct unanswered *query);

// Entry points and relocation hints, as a source with no state. These are not what the runtime would have said, and are
// only for code that never runs: a callee that was always inlined has no entry point in its process, yet needs one once
// it is called.
struct found_answer synthesize_addresses(void *state, const struct unanswered *unanswered);
