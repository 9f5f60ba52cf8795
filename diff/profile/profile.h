// A profile: where the samples of a `perf script` trace fell, by method, by native offset and by caller.
//
// First add all code to a code map, with `code_map_add` or `perf_map_place`; then read the trace.
#pragma once

#include "diff/profile/branch_stack.h"

enum {
    CALL_PATH_DEPTH = 8,       // Callers kept of each call path.
    CALL_PATH_LIMIT = 1 << 20, // Once a profile holds this many call paths, new ones are cut to one caller.
};

struct profile_totals {
    uint64_t samples;
    uint64_t unattributed; // Samples whose instruction lay outside all placed code.
    uint64_t guessed;      // Attributed samples whose address could also have been other code's.
    struct branch_totals branches;
};

struct profile_weight {
    uint64_t samples;
    uint64_t ranges; // Executed ranges, from branch stacks.
};

struct call_path {
    uint64_t callers[CALL_PATH_DEPTH]; // Innermost first. External code is left out, and direct recursion is folded.
    size_t depth;
    struct profile_weight weight;
};

// Indexes `code`, which the profile does not need afterwards. `path` may be a pipe, or "-" for standard input.
// A trace that never touches the code is refused.
struct profile *profile_read(const char *path, struct code_map *code, struct error *error);
void profile_free(struct profile *profile);

struct profile_totals profile_totals(const struct profile *profile);
// All that ran in the method itself.
struct profile_weight profile_method_weight(const struct profile *profile, uint64_t method);

// The samples at offsets in [start, end), and the executed ranges that ran an instruction which starts there. For one
// instruction, `ranges` is how often the branch stacks saw it run.
struct profile_weight profile_weight(const struct profile *profile, uint64_t method, uint32_t start, uint32_t end);

// Fills `paths` with up to `limit` of the ways in which the method was reached, hottest first, and returns how many.
// Call paths that agree in their first `depth` callers count as one, so a depth of 1 gives the direct callers. What ran
// with no known caller is a call path of depth 0.
size_t profile_call_paths(const struct profile *profile, uint64_t method, size_t depth, struct call_path *paths,
                          size_t limit);
