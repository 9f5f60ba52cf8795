// SuperPMI's -streaming: compiles one context for each line of a stream, with that line's settings.
#pragma once

#include "replay/run/config.h"

// `source` is a path, or "stdin". Returns the exit code, which tells nothing of how the compiles went: each reply does.
int run_streaming(const struct run_config *config, const char *source, struct error *error);
