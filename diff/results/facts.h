// Adds what the analyses found, such as misses, edits and callers, to a run's results. Each function is in the
// section_*.c file that has its table and shows it.
#pragma once

#include "diff/debug/debug_check.h"
#include "diff/profile/profile.h"
#include "diff/results/results.h"
#include "jitiface/replayer/replayer.h"

// In a worker.

// Of a compile that missed. It sets the row's failure too, and leaves the callee unknown.
void row_add_miss(struct row *row, const struct compilation *compilation, const struct interface *interface);
// Lines of text that explain a failure or a finding of `replay determinism`, and the options that repeat it, each after
// a space.
void row_add_explanation(struct row *row, const char *text, const char *options, struct arena *arena);
// The edit that turns the base's code into the diff's, and the inlines and the bytes of inlinees that came and went.
void row_add_edit(struct row *row, const struct alignment *alignment, struct address_namer namer, struct arena *arena);
// The hottest call paths that lead to the row's method. The namer takes the profile's numbers of methods.
void row_add_callers(struct row *row, const struct profile *profile, uint64_t method, struct address_namer namer,
                     struct arena *arena);
// The counts of a check of debug ranges, and its first findings.
void row_add_debug_check(struct row *row, const struct debug_check *check);

enum {
    TERMINAL_EXAMPLES = 2,
    TERMINAL_HANDFUL = 10, // Where -c or -name selects no more than this, each diff is printed whole.
};

// The lowest values of `row_example_rank` among one worker's diffs that shrank, that kept their size, and that grew.
// Each list is in ascending order, and 0 is a free place.
struct best_examples {
    uint64_t ranks[3][TERMINAL_EXAMPLES];
};

// Whether the row is among the worker's best examples so far. Only those can be printed, and need a listing.
bool best_examples_add(struct best_examples *best, const struct row *row);

// In the parent, before the results are finished.

// For a tpdiff. The name is NULL for a function that cannot be matched with one of the other side.
void results_add_function(struct results *results, const char *name, enum side_index side, uint64_t instructions);

// How many contexts `replay determinism` could check for a dependence on one cause.
void results_add_coverage(struct results *results, const char *cause, const char *meaning, uint64_t checked,
                          uint64_t differing);
// How many handles it gave other values, and how many it had to leave.
void results_add_renumbering(struct results *results, uint64_t seed, uint64_t renumbered, uint64_t unchanged);
