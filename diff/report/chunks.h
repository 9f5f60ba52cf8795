// What the page shows of one context when it is picked: its listing, the features' details, and its JIT metrics.
//
// The details of consecutive listed contexts form a chunk, with a form feed after each. A chunk is deflated and written
// in base 64 as an inert script element, which the page inflates only when it needs it.
#pragma once

#include "diff/results/sections.h"

// Of the contexts in the table `listed`.
bool chunks_write(const struct sections *sections, struct new_file *file, struct error *error);
