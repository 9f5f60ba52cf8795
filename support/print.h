// Prints on the standard streams, unbuffered.
#pragma once

#include "support/buffer.h"

// One line on the standard error stream, after "replay: ".
PRINTF_LIKE(1) void print_warning(const char *format, ...);

// Writes the buffer to the standard output, and empties it.
bool print_buffer(struct buffer *text, struct error *error);
