// Turns a sample's branch stack (LBR) into the ranges of code that ran, each with the methods that had called it.
#pragma once

#include "diff/profile/script.h"

// Code that ran straight through, from the instruction at offset `first` to the branch at offset `last`.
struct executed_range {
    uint64_t method;
    uint32_t first, last;
    const uint64_t *callers; // Outermost first, without external code; as many as the sample reveals.
    size_t caller_count;
};

struct branch_totals {
    uint64_t ranges;
    uint64_t invalid_ranges; // Those that run backwards, or leave their method without a branch.
};

// Set `take` and `state`, and leave the rest zero.
struct branch_walker {
    void (*take)(void *state, const struct executed_range *range);
    void *state;
    struct branch_totals totals;
    VECTOR(uint64_t) callers;
    VECTOR(uint64_t) revealed;
};

void branch_walker_add(struct branch_walker *walker, const struct trace_sample *sample);
void branch_walker_free(struct branch_walker *walker);
