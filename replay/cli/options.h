// The command line. Names ignore letter case and take one dash or two, as SuperPMI's do.
#pragma once

#include "replay/run/config.h"

struct options {
    // The arguments, which are whatever is no option, are the selector's paths. A verb that takes JITs has had those
    // taken out.
    struct run_config run;
    char *const *command; // What follows "--", for a verb that runs a command.
    const char *output, *streaming;
    bool force;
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

// A list of options ends with one that has no names.
struct option {
    const char *names; // With spaces between them; the first is the main one.
    const char *value; // What its value is called in the help.
    enum option_type type;
    void *variable;
    const char *help;
};

// The groups of options that several verbs take.
enum {
    TAKES_JITS = 1 << 0,
    TAKES_NO_BORROW = 1 << 1,
    TAKES_LIMITS = 1 << 2,
    TAKES_IFACE = 1 << 3,
    TAKES_SELECTION = 1 << 4,
    TAKES_WORKERS = 1 << 5,
    TAKES_OUTPUT = 1 << 6,
    TAKES_FORCE = 1 << 7,
    TAKES_RESULTS = 1 << 8,
    TAKES_RUN = 1 << 9,
    TAKES_REPORT = 1 << 10,
    TAKES_MAIN_JOB = 1 << 11,

    TAKES_COMPILES = TAKES_JITS | TAKES_NO_BORROW | TAKES_LIMITS | TAKES_IFACE | TAKES_SELECTION | TAKES_WORKERS,
    TAKES_WHOLE_RUN = TAKES_COMPILES | TAKES_RUN | TAKES_RESULTS | TAKES_FORCE,
};

struct verb;

// Fills in the verb's own variables too, and sets the rules for output files. `first` is the index of the first word
// after the verb. The options last until `options_free`; NULL on failure.
const struct options *options_parse(const struct verb *verb, int count, char *const *words, int first,
                                    struct error *error);
void options_free(void);
// Calls the function with each option that the verb takes.
void options_each(const struct verb *verb, void (*visit)(const struct option *option, void *state), void *state);
