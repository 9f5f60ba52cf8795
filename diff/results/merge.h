// Joins results files into the results that a single run would have had.
#pragma once

#include "diff/results/results.h"

// The files are all the shards of one run, or of several runs that differ only in their collections. Refuses any other
// set. Close the results even where this fails.
bool results_merge(struct results *merged, const word_list *paths, const struct output_paths *outputs,
                   struct error *error);

// Gives this path to each JIT or collection of the results that has this content hash or identity. Fails where there is
// none.
bool results_relocate(struct results *results, const char *path, struct hash identity, struct error *error);
