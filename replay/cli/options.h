// The command line. Names ignore letter case and take one dash or two, as SuperPMI's do.
#pragma once

#include "jitiface/settings.h"
#include "jitiface/side.h"
#include "support/text.h"

struct shard {
    uint64_t index, count; // The index is from 1. The count is 0 where there are no shards.
};

struct options {
    word_list arguments;  // Whatever is not an option. A verb that takes JITs has had those taken out.
    char *const *command; // What follows "--", for a verb that runs a command.
    int argument_count;   // The whole command line.
    char *const *argument_values;

    const char *jits[SIDES];
    struct settings settings[SIDES];
    bool ignore_stored_config;
    uint64_t rebase;
    bool no_cache, no_borrow;

    const char *contexts, *name, *hash, *target;
    struct shard shard;

    uint64_t workers;
    double timeout;
    uint64_t memory_limit; // In megabytes; 0 for none.
    uint64_t failure_limit, repeat_count;
    const char *streaming;

    bool check_debug;
    const char *profile;
    word_list perf_maps;

    const char *output, *details, *json, *failing_list, *diff_list, *repro_prefix, *report, *results;
    bool force;
    double miss_limit;           // In percent; below 0 for none.
    const char *verbosity, *log; // The letters are in lower case, and NULL where no log lines are to be printed.
    word_list interface_files;
    const char *verb_options; // Those of the verb's own that were given, with any numbers but without paths.

    struct arena arena;
};

enum option_type {
    OPTION_SWITCH,   // bool
    OPTION_TEXT,     // const char *
    OPTION_TEXTS,    // word_list; it can be repeated.
    OPTION_NUMBER,   // uint64_t, in decimal or after 0x.
    OPTION_FRACTION, // double, 0 or more.
    OPTION_SETTING,  // struct settings; it can be repeated.
    OPTION_WORKERS,  // uint64_t; the number may be left out.
    OPTION_SHARD,
};

struct option {
    const char *names; // With spaces between them; the first is the main one.
    const char *value; // What its value is called in the help.
    enum option_type type;
    void *variable;
    const char *help;
};

// Those that several verbs take. A list of options ends with one that has no names.
extern const struct option shared_options[];
extern struct options options;

// Names of shared options.
#define JIT_OPTIONS \
    "base diff jitoption jit2option ignoreStoredConfig rebase no-borrow timeout memory-limit applyDiff jit load iface"
#define SELECTION_OPTIONS "c name m target"
#define RUN_OPTIONS \
    JIT_OPTIONS " " SELECTION_OPTIONS \
                " shard p failureLimit miss-limit details json f diffMCList r force results v w skipCleanup"

struct verb;

// Fills in `options`, and the verb's own variables. `first` is the index of the first word after the verb.
bool options_parse(const struct verb *verb, int count, char *const *words, int first, struct error *error);
// Calls the function with each option that the verb takes.
void options_each(const struct verb *verb, void (*visit)(const struct option *option, void *state), void *state);
