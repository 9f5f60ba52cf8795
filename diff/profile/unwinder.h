// Turns a sample's branch stack into the ranges of code that ran, each with the methods that had called it.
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

// Set `take` and `context`, and leave the rest zero.
struct unwinder {
    void (*take)(void *context, const struct executed_range *range);
    void *context;
    struct branch_totals totals;
    VECTOR(uint64_t) callers;
    VECTOR(uint64_t) revealed;
};

void unwind_sample(struct unwinder *unwinder, const struct trace_sample *sample);
void unwinder_free(struct unwinder *unwinder);
