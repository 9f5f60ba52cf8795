// The folder that -report writes: summary.md, index.html, and base/N.dasm and diff/N.dasm for each diff. Where the
// folder is "-", summary.md alone goes to the standard output.
#pragma once

#include "diff/results/results.h"

// Fails where a report could not be written there, or would replace files that are not an earlier report's.
bool report_check_folder(const char *folder, struct error *error);

// Depends on nothing but the results, which must be finished. It checks the folder too.
bool report_write(struct results *results, const char *folder, struct error *error);
