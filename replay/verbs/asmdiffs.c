// The main job, which has no verb of its own.
#include "replay/asmdiffs/compare.h"
#include "replay/asmdiffs/streaming.h"

static int run(struct error *error)
{
    if (options.streaming)
        return run_streaming(error);
    return options_have_diff_side() ? run_asmdiffs(error) : run_replay(error);
}

VERB(.name = "", .usage = "-base JIT [-diff JIT] [OPTIONS] COLLECTION...",
     .summary =
         "Replays recorded compiles to a build of RyuJIT and checks its output against the recording. With -diff or\n"
         "-jit2option, compares the output of two sides instead.\n\n"
         "Exit codes: 0 clean, 1 a compile failed, 2 diffs, 3 misses, 254 a JIT did not start, 255 anything else.",
     .shared_options = RUN_OPTIONS " no-cache report repeatCount streaming check-debug profile perf-map", .run = run);
