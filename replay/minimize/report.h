// What `replay minimize` prints when it is done.
#pragma once

#include "replay/minimize/trials.h"

// A repro, with the trial that showed its finding.
struct shown_repro {
    const struct repro *repro;
    const struct trial_result *trial;
};

// The context, and how it fails.
void report_goal(struct buffer *out, struct shown_repro original);
// The sizes before and after, all that remains, and the command that replays it. `named` has the answers for names.
void report_result(struct buffer *out, struct shown_repro before, struct shown_repro after, const struct context *named,
                   const struct trials *trials);
