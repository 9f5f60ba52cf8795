// Delta debugging: cuts a repro that meets the goal until no single cut leaves one that does.
#pragma once

#include "replay/minimize/trials.h"

struct search {
    struct trials *trials;
    struct repro best;          // With every answer that it has had, used or not.
    struct trial_result result; // Of the best.
    uint32_t added_answers;
    struct arena arena;

    struct trial_result next;
    uint64_t steps;
    uint64_t shown; // When the progress last was, in microseconds.
};

// `best` and `result` must be set. They are still good where this fails or is interrupted.
bool search_run(struct search *search, struct error *error);
void search_free(struct search *search);
