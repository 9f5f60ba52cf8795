// Compiles the present context under one change that must not matter.
#pragma once

#include "jitiface/context/renumbering.h"
#include "replay/engine/engine.h"

#define CAUSES(X) \
    X(CAUSE_NONE, "chance", "two compiles in a row differ, with nothing changed") \
    X(CAUSE_HANDLES, "handles", "the numbers of handles") \
    X(CAUSE_ADDRESS, "address", "the address of the code") \
    X(CAUSE_HEAP, "heap", "uninitialized memory from the host") \
    X(CAUSE_STACK, "stack", "uninitialized memory on the stack") \
    X(CAUSE_ORDER, "order", "the contexts that were compiled before")

// What is changed. CAUSE_NONE is the reference: nothing is, and fresh memory holds zeroes.
enum cause {
    CAUSES(AS_CONSTANT) CAUSE_COUNT
};

struct variation {
    enum cause cause;
    uint64_t seed;
    const struct compile_result *reference; // Which has been compiled, for any cause but CAUSE_NONE.
    struct renumbering renumbering;         // For CAUSE_HANDLES.
};

struct variation variation_plan(const struct worker_state *worker, const struct compile_result *reference,
                                enum cause cause, uint64_t seed);
// The output and its digest are in terms of the original handles.
struct compile_result variation_compile(const struct worker_state *worker, struct variation *variation);
struct compile_result compile_reference(const struct worker_state *worker);

// Finds the handles whose numbers matter. `varied` differs from the reference: this leaves as few groups of handles
// renumbered as keep it so, and `varied` as their compile.
void narrow_handles(const struct worker_state *worker, struct variation *variation, struct compile_result *varied);
// A line for each of the first few groups that are renumbered.
void print_moving_handles(const struct worker_state *worker, const struct renumbering *renumbering, struct buffer *out);
