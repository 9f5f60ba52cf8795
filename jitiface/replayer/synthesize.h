// Answers that no runtime can be asked for after the fact, since asking would change it.
#pragma once

#include "jitiface/context/marshal.h"

// The `improvise` of `struct replay_options`.
bool improvise_answer(const struct context *context, const struct call *call);
