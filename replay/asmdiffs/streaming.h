// SuperPMI's -streaming: compiles one context for each line of a stream, with that line's settings.
#pragma once

#include "support/error.h"

// Returns the exit code, which tells nothing of how the compiles went: each reply does.
int run_streaming(struct error *error);
