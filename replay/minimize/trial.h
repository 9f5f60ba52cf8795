// One trial: a worker compiles a repro, and says what it showed.
#pragma once

#include "replay/minimize/finding.h"
#include "replay/minimize/minimize.h"
#include "replay/minimize/repro.h"

struct trial_rules {
    struct finding goal;
    struct minimize_config asked;
    bool own_answers_only;
    bool counts_recorded_rejections; // To a replay, a rejection that was recorded is a success.
    const char *folder;              // For the candidates that the command of -test is given.
};

struct trial {
    const struct trial_rules *rules;
    struct engine *engine;
    const struct repro *repro;
    struct call_log *log;
    uint32_t lost_earlier; // Set where an earlier context crashed: how many come up to and with that one.
};

// Where the engine has failed afterwards, the finding means nothing. It lasts until the next trial.
struct finding trial_run(struct trial *trial);

// Whether the command of -test exits with 0. The shell has the path as $1, which is also put after a command that does
// not use it. All that the command starts ends when it does, or when this process does.
bool test_command_accepts(const char *command, const char *path);
