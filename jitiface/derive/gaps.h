// The methods of an interface that have no usable meaning, each with the line to start from.
#pragma once

#include "jitiface/description/interface.h"

// Appends two comment lines for each, and returns how many there are.
size_t describe_gaps(const struct interface *interface, struct buffer *out);
