// The main job, which has no verb of its own.
#include "replay/asmdiffs/compare.h"
#include "replay/cli/verb.h"

static int run(const struct options *options, struct error *error)
{
    return options->streaming ? run_streaming(&options->run, options->streaming, error)
                              : run_main_job(&options->run, error);
}

VERB(.name = "", .usage = "-base JIT [-diff JIT] [OPTIONS] COLLECTION...",
     .summary =
         "Replays recorded compiles to a build of RyuJIT and checks its output against the recording. With -diff or\n"
         "-jit2option, compares the output of two sides instead.\n\n"
         "Exit codes: 0 clean, 1 a compile failed, 2 diffs, 3 misses, 254 a JIT did not start, 255 anything else.",
     .shared_options = TAKES_WHOLE_RUN | TAKES_REPORT | TAKES_MAIN_JOB, .run = run);
