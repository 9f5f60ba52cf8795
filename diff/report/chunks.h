// What the page shows of one context when it is picked: its listing, its inlines and the metrics that its JITs
// reported.
//
// The details of consecutive listed contexts form a chunk, with a form feed after each. A chunk is deflated and written
// in base 64 as an inert script element, which the page inflates only when it needs it.
#pragma once

#include "diff/results/results.h"
#include "support/file.h"

// Of the contexts in the table `listed`. A failure of SQLite's is left in the database for the caller to check.
bool chunks_write(struct database *database, struct new_file *file, struct error *error);
