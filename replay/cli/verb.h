// A verb is one file in replay/verbs, which defines it with VERB.
#pragma once

#include "diff/results/exit_code.h"
#include "replay/cli/options.h"

struct verb {
    const char *name; // Empty for the main job.
    unsigned order;   // Its place in the help.
    const char *usage, *summary;
    const char *shared_options; // Their main names, with spaces between them.
    const struct option *own_options[4];
    bool runs_command; // Its first argument, and all that follows, is a command.
    // Returns the exit code. Any message that it leaves in `error` is printed, so it leaves none on success.
    int (*run)(struct error *error);
};

#define VERB(...) \
    static const struct verb this_verb = {__VA_ARGS__}; \
    __attribute__((used, section("verbs"))) static const struct verb *const verb_pointer = &this_verb

// One line on the standard error stream, after "replay: ".
PRINTF_LIKE(1) void print_warning(const char *format, ...);

// Writes the buffer to the standard output, and empties it.
bool print_buffer(struct buffer *text, struct error *error);
