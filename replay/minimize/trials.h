// Tries candidates on all cores. The answer is always the first candidate that meets the goal, whichever worker gets
// there first, so it does not depend on how many there are.
#pragma once

#include "replay/minimize/trial.h"

struct trials {
    struct engine *engine;
    struct trial_rules rules;
    struct limits limits;
    unsigned workers;
    unsigned repeats; // How often a candidate is tried before it counts as not meeting the goal.
    bool isolated;    // Each trial gets a new process, rather than a JIT that has compiled other candidates.

    uint64_t count;               // Of the trials so far.
    VECTOR(struct call_log) logs; // One for each worker.
};

// With the engine's limits and workers.
struct trials trials_create(struct engine *engine, struct minimize_config asked);
void trials_free(struct trials *trials);

// Once called, from a signal handler, ends the search in progress as if it had found nothing more.
void trials_interrupt(void);
bool trials_are_interrupted(void);

// All zeroes is an empty one, and it can be reused.
struct trial_result {
    bool found;
    size_t index; // Of the candidate.
    struct context_id origin;
    struct finding finding;
    struct usage usage;
    uint64_t microseconds;
    unsigned hits;         // The trials that met the goal, from `trials_repeat`.
    uint32_t lost_earlier; // See `struct trial`.
    struct arena arena;
};

// Gives the same repro for the same index, in any process.
typedef struct repro candidate_maker(const void *state, size_t index, struct arena *arena);

bool trials_first(struct trials *trials, candidate_maker *make, const void *state, size_t count,
                  struct trial_result *result, struct error *error);
// Tries one repro that many times, each in a new process.
bool trials_repeat(struct trials *trials, const struct repro *repro, unsigned times, struct trial_result *result,
                   struct error *error);
// Finds the smallest of the selection's contexts that meets the goal.
bool trials_find_smallest(struct trials *trials, struct trial_result *result, struct error *error);
