// All that the user asks of a run.
#pragma once

#include "collections/selection/selection.h"
#include "diff/results/outputs.h"
#include "replay/engine/config.h"

struct run_config {
    struct engine_config engine;
    struct selector selector;

    uint64_t failure_limit, repeat_count;
    double miss_limit; // In percent; below 0 for none.
    bool check_debug;
    const char *profile;
    word_list perf_maps;

    struct output_paths outputs;
    const char *verbosity, *log; // The letters are in lower case, and NULL where no log lines are to be printed.

    // For the results.
    word_list command;        // The whole command line.
    const char *verb_options; // Those of the verb's own that were given, with any numbers but without paths.
};
