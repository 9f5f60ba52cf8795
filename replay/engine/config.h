// What the user asks of the compiles of a run.
#pragma once

#include "jitiface/settings.h"
#include "jitiface/side.h"
#include "support/process/pool.h"
#include "support/text.h"

struct engine_config {
    const char *jits[SIDES]; // Without a diff JIT, any diff side is a private copy of the base.
    struct settings settings[SIDES];
    bool ignore_stored_config;
    bool no_cache, no_borrow;
    uint64_t rebase; // Of the diff side.
    word_list interface_files;

    uint64_t workers;
    struct limits limits;     // Of one compile.
    const char *repro_prefix; // Of the files in which failing contexts are saved; or NULL.
};

static inline bool config_has_diff_side(const struct engine_config *config)
{
    return config->jits[DIFF] || config->settings[DIFF].count;
}

static inline const char *config_jit_path(const struct engine_config *config, enum side_index side)
{
    return config->jits[config->jits[side] ? side : BASE];
}
