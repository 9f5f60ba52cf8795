// Answers about addresses that no recording has. A callee that was always inlined has no entry point anywhere in its
// process, yet it needs one once it is called instead. A repro's code never runs, so any distinct address will do.
#pragma once

#include "jitiface/context/context.h"

// NULL for any other question.
const struct entry *invent_answer(const struct context *context, struct key key, struct arena *arena);
