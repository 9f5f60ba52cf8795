// The part of a results file that is in memory during a run: its description, collections and totals. docs/formats.md
// gives the format.
#pragma once

#include "diff/results/results.h"

// Writes that part and gives the file its name, where -results asks for one.
bool results_save(struct results *results, struct error *error);
// Opens a file of any format for reading, with today's columns. Close the database even where this fails.
bool results_file_open(struct database *database, const char *path, struct error *error);
// Opens it, loads that part, and checks its totals against its rows. Close the results even where this fails.
bool results_load(struct results *results, const char *path, struct error *error);

// SQL that puts temporary views with today's tables and columns in front of those of a file of format 1.
extern const char format_1_views[];
