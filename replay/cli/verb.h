// A verb, such as `replay record`. A file in replay/verbs defines it with VERB, or several with NAMED_VERB.
#pragma once

#include "diff/results/exit_code.h"
#include "replay/cli/options.h"
#include "support/print.h"

struct verb {
    const char *name; // Empty for the main job.
    unsigned order;   // Its place in the help.
    const char *usage, *summary;
    unsigned shared_options; // A set of groups, such as TAKES_OUTPUT.
    const struct option *own_options;
    bool runs_command; // Its first argument, and all that follows, is a command.
    // Returns the exit code. Any message that it leaves in `error` is printed, so it leaves none on success.
    int (*run)(const struct options *options, struct error *error);
};

// As `fail`, but gives the exit code.
#define REFUSE(...) (fail(__VA_ARGS__), EXIT_FATAL)

#define NAMED_VERB(variable, ...) \
    static const struct verb variable = {__VA_ARGS__}; \
    __attribute__((used, section("verbs"))) static const struct verb *const variable##_pointer = &variable
#define VERB(...) NAMED_VERB(this_verb, __VA_ARGS__)
