// One trial: a worker compiles a repro, and says what it showed.
#pragma once

#include "replay/determinism/variation.h"
#include "replay/engine/compile.h"
#include "replay/minimize/finding.h"
#include "replay/minimize/minimize.h"
#include "replay/minimize/repro.h"

// The stages of a trial. The first are the sides' compiles, by `enum side_index`, or those of each `enum cause`.
enum {
    STAGE_TEST = CAUSE_COUNT,
    STAGE_EARLIER, // And one more for each earlier context.
};

struct trial_rules {
    struct finding goal;
    struct minimize_options asked;
    bool counts_recorded_rejections; // A replay calls it a success where the JIT rejects a method as it did when
                                     // recorded.
    const char *folder;              // For the candidates that the command of -test is given.
};

// Where the station's `failed` is set afterwards, the finding means nothing. The finding lasts until the next task.
struct finding trial_run(const struct trial_rules *rules, struct station *station, struct worker *worker,
                         struct task task, const struct repro *repro, struct journal_writer *journal);

// How many of the earlier contexts come up to and with one that killed the task's worker. 0 where none did.
uint32_t trial_lost_earlier(struct task task);
