// The summary that a run prints.
#pragma once

#include "diff/results/results.h"

bool summary_write(struct results *results, struct buffer *out, struct error *error);
