// Tries candidates on all cores. The answer is always the first candidate that meets the goal, whichever worker gets
// there first, so it does not depend on how many there are.
#pragma once

#include "replay/minimize/trial.h"

// Set the first group; the rest starts as zeroes.
struct trials {
    struct station station;
    struct trial_rules rules;
    double time_limit;     // Of one compile, in seconds; 0 for none.
    uint64_t memory_limit; // Of one compile, in megabytes; 0 for the user's.
    unsigned workers;
    unsigned repeats; // How often a candidate is tried before it counts as not meeting the goal.
    bool isolated;    // Each trial gets a new process, rather than a JIT that has compiled other candidates.

    uint64_t count; // Of the trials so far.
    struct trial_board *board;
    struct journal *journals;
};

bool trials_open(struct trials *trials, struct error *error);
void trials_close(struct trials *trials);

// Once called, from a signal handler, ends the search in progress as if it had found nothing more.
void trials_interrupt(void);
bool trials_are_interrupted(void);

// All zeroes is an empty one, and it can be reused.
struct trial_result {
    bool found;
    size_t index;       // Of the candidate.
    struct place place; // Of its context.
    struct finding finding;
    struct usage usage;
    uint64_t microseconds;
    unsigned hits;         // The trials that met the goal, from `trials_repeat`.
    uint32_t lost_earlier; // See `trial_lost_earlier`.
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
bool trials_survey(struct trials *trials, struct trial_result *result, struct error *error);
