// An interrupted compile soon asks what was never recorded. One that failed fails again before it does.
#include "replay/triage/unfinished.h"

#include "replay/triage/signature.h"
#include "support/file.h"

enum {
    STAGE_START,
    STAGE_COMPILE,
    HANG_SECONDS = 5,
};

struct check {
    const struct context *context;
    const char *jit_path;
    struct arena *arena;
    const char *signature;
};

static void compile(const struct check *check, struct worker *worker, struct compilation *compilation)
{
    static struct jit jit;
    static struct replayer replayer;
    struct replay_options how = {.settings = &(struct settings){0}};
    struct error error;
    struct hash content;
    worker_enter(worker, STAGE_START);
    if (file_hash(check->jit_path, &content, &error) && hash_equal(content, check->context->process->jit_hash) &&
        jit_open(&jit, check->jit_path, false, &error) &&
        jit_start(&jit, replay_sources(&how, check->context), &error)) {
        worker_enter(worker, STAGE_COMPILE);
        replay_compile(&replayer, &jit, check->context, &how, check->arena, compilation, &error);
    }
    worker_enter(worker, STAGE_OURS);
}

static void work(void *state, struct worker *worker, struct task task, struct buffer *reply)
{
    const struct check *check = state;
    const struct crash *crash = task_crash(task, STAGE_COMPILE);
    struct compilation compilation = {0};
    if (!task.crash_count)
        compile(check, worker, &compilation);
    bool failed = crash || compilation.summary.outcome >= OUTCOME_ASSERT;
    buffer_sized_string(reply, failed ? signature_of(crash, &compilation, check->jit_path, check->arena) : NULL);
}

static bool receive(void *state, struct task task, struct reader *reply, struct error *error)
{
    (void)task;
    (void)error;
    struct check *check = state;
    const char *signature = reader_sized_string(reply);
    check->signature = signature ? arena_string(check->arena, signature) : NULL;
    return true;
}

const char *unfinished_failure(const struct context *context, const char *jit_path, struct arena *arena)
{
    struct check check = {context, jit_path, arena, NULL};
    struct error error; // The rest of the recording matters more than a context that cannot be checked.
    pool_run(&(struct pool_job){&check, &(uint32_t){1}, 1, 1, HANG_SECONDS, work, .receive = receive}, &error);
    return check.signature;
}
