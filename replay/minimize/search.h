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

// A repro, with the trial that showed its finding.
struct shown_repro {
    const struct repro *repro;
    const struct trial_result *trial;
};

// What `replay minimize` prints first: the context, and how it fails.
void report_goal(struct buffer *out, struct shown_repro original);
// The sizes before and after, all that remains, and the command that replays it. `named` has the answers for names.
void report_result(struct buffer *out, struct shown_repro before, struct shown_repro after, const struct context *named,
                   const struct trials *trials);
