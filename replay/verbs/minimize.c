// replay minimize
#include "replay/minimize/minimize.h"

#include "replay/cli/verb.h"

static const char *test;

static const struct option own_options[] = {
    {"test", "COMMAND", OPTION_TEXT, &test,
     "Keep whatever makes this shell command exit 0; it gets each candidate as $1"},
    {0},
};

static int run(struct error *error)
{
    return run_minimize(test, error);
}

VERB(.name = "minimize", .order = 50, .usage = "-base JIT [-diff JIT] [-c N] [OPTIONS] -o REPRO.db COLLECTION...",
     .summary = "Cuts a context that fails or differs down to a small repro that does the same.\n"
                "Of several such contexts, it takes the smallest.\n\n"
                "Exit codes: 0 a repro was written, 1 or 130 the best so far was written after a fault or Ctrl-C,\n"
                "254 a JIT did not start, 255 anything else.",
     .shared_options = JIT_OPTIONS " " SELECTION_OPTIONS " p o", .own_options = {own_options}, .run = run);
