// Replays an unfinished compile. One that was interrupted soon asks what was never recorded, and one that failed fails
// again before it does.
#include "replay/triage/triage.h"

#include "support/file.h"

enum {
    HANG_SECONDS = 5,
};

const char *unfinished_failure(const struct context *context, const char *jit_path, uint64_t megabytes,
                               struct arena *arena)
{
    struct hash content;
    struct error ignored; // The rest of the recording matters more than a context that cannot be checked.
    if (!file_hash(jit_path, &content, &ignored) || !hash_equal(content, context->process->jit_hash))
        return NULL;
    struct engine_config config = {.jits[BASE] = jit_path, .no_borrow = true};
    struct engine *engine = engine_create(&config);
    const struct worker_state *worker = engine_begin(engine, (struct compile_input){.context = context});
    struct compile_request request = usual_request(worker, BASE, ANSWERS_IN_ORDER);
    struct compile_result result =
        compile_isolated(worker, &request, &(context_ids){0}, (struct limits){HANG_SECONDS, megabytes});
    const char *signature = NULL;
    if (result.crash || result.side.summary.outcome >= OUTCOME_ASSERT)
        signature = arena_string(arena, failure_signature(worker, &result));
    engine_free(engine);
    return signature;
}
