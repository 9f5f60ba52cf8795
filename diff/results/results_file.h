// Saves, loads and merges results files. docs/formats.md gives the format.
#pragma once

#include "diff/results/results.h"

// Writes what was kept in memory (the description, the collections and the totals) and gives the file its name, where
// -results asks for one.
bool results_save(struct results *results, struct error *error);
// Opens a file of any format for reading, with today's columns. Close the database even where this fails.
bool results_file_open(struct database *database, const char *path, struct error *error);
// Opens it, loads those, and checks its totals against its rows. Close the results even where this fails.
bool results_load(struct results *results, const char *path, struct error *error);

// SQL that puts temporary views with today's tables and columns in front of those of a file of format 1.
extern const char format_1_views[];

// Joins results files into the results that a single run would have had. The files are all the shards of one run, or of
// several runs that differ only in their collections. Refuses any other set. Close the results even where this fails.
bool results_merge(struct results *merged, const word_list *paths, const struct output_paths *outputs,
                   struct error *error);

// Gives this path to each JIT or collection of the results that has this content hash or identity. Fails where there is
// none.
bool results_relocate(struct results *results, const char *path, struct hash identity, struct error *error);
