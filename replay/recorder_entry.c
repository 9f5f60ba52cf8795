// The recorder library's one export. It joins the recorder to the differ's digest, which may not know each other.
#include "collections/recorder/recorded_jit.h"
#include "diff/verdict.h"

static void start(struct hooked_jit *jit, void *host)
{
    recorded_jit_start(jit, host, output_digest);
}

__attribute__((visibility("default"))) const struct recorder_entry recorder_entry = {start, recorded_jit_compiler};
