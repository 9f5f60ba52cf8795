// Shows how two outputs of one context differ.
#pragma once

#include "jitiface/context/names.h"

// The first lines of a diff of their listings.
void print_difference(const struct output *reference, const struct output *varied, struct context_names *names,
                      struct arena *arena, struct buffer *out);
