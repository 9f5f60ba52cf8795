// `replay minimize`.
#include "replay/minimize/minimize.h"
#include "replay/cli/verb.h"

#define NO_SEED UINT64_MAX

static struct minimize_config asked = {.seed = NO_SEED};

static const struct option own_options[] = {
    {"test", "COMMAND", OPTION_TEXT, &asked.test,
     "Keep whatever makes this shell command exit 0; a candidate is its $1"},
    {"determinism", NULL, OPTION_SWITCH, &asked.determinism, "Keep a finding of `replay determinism`"},
    {"seed", "N", OPTION_NUMBER, &asked.seed, "The seed of that finding, 1 by default; implies -determinism"},
    {0},
};

static int run(const struct options *options, struct error *error)
{
    asked.determinism |= asked.seed != NO_SEED;
    asked.seed = asked.seed == NO_SEED ? 1 : asked.seed;
    asked.output = options->output;
    asked.program = options->run.command.items[0];
    if (asked.determinism && (asked.test || config_has_diff_side(&options->run.engine)))
        return REFUSE(error, "-determinism checks one JIT: give only -base, and no -test");
    return run_minimize(&asked, &options->run.engine, &options->run.selector, error);
}

VERB(.name = "minimize", .order = 50, .usage = "-base JIT [-diff JIT] [-c N] [OPTIONS] -o REPRO.db COLLECTION...",
     .summary = "Cuts a context that fails or differs down to a small repro that does the same.\n"
                "Of several such contexts, it takes the smallest.\n\n"
                "Exit codes: 0 a repro was written, 1 or 130 the best so far was written after a fault or Ctrl-C,\n"
                "254 a JIT did not start, 255 anything else.",
     .shared_options = TAKES_COMPILES | TAKES_OUTPUT | TAKES_FORCE, .own_options = own_options, .run = run);
