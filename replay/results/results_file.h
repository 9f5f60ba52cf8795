// The part of a results file that is in memory during a run: its description, collections and totals. docs/results.md
// gives the format.
#pragma once

#include "replay/results/results.h"

// Writes that part and gives the file its name, where -results asks for one.
bool results_save(struct results *results, struct error *error);
// Opens a file for reading, and checks its totals against its rows. Close the results even where this fails.
bool results_load(struct results *results, const char *path, struct error *error);
