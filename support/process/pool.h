// Runs tasks in forked workers, so that a JIT that crashes, hangs or exits takes nothing else with it.
//
// Tasks come in groups that are cheaper to do together. A worker keeps to its group, and helps with another's only when
// there are no new ones. When a worker dies, a new one takes up the same task, and is told how the others died in it.
#pragma once

#include "support/buffer.h"
#include "support/process/crash_state.h"

enum {
    STAGE_EXPLAIN = -2, // Our own code, in work that the task can do without.
    STAGE_OURS = -1,    // Our own code, where no limit of time or memory applies.
    MAX_CRASHES = 8,    // In one task.
    MAX_HISTORY = 8192,
};

// The tasks that one worker has begun. Task N, from 0, is at N % MAX_HISTORY.
struct history {
    uint64_t count;
    struct past_task {
        uint32_t group, item;
    } tasks[MAX_HISTORY];
};

// A stretch of a task. Its stage says what kind of work it is, and is 0 or more where a JIT runs.
struct task_step {
    int stage;
    uint32_t number; // Among the task's steps of that stage, from 0.
};

struct crash {
    int stage;
    uint32_t step_number;
    int signal; // 0 where the worker called exit.
    int exit_code;
    bool timed_out, out_of_memory;
    struct buffer printed; // The end of what it printed in that stage.
    struct crash_state *state;
    struct history *history; // It died in the last of them.
};

struct task {
    uint32_t group, item;
    const struct crash *crashes;
    unsigned crash_count;
    bool is_resumed; // Another worker had begun it.
};

struct worker;

struct pool_job {
    void *state;
    const uint32_t *group_sizes;
    uint32_t group_count;
    unsigned workers;
    double timeout; // Of one step, in seconds; 0 for none.

    // In a worker: does a task and appends its reply.
    void (*work)(void *state, struct worker *worker, struct task task, struct buffer *reply);
    // In the parent. Failing ends the job, and so does setting `stop`.
    bool (*receive)(void *state, struct task task, struct reader *reply, struct error *error);
    bool stop;

    const uint32_t *group_order; // The groups as they are to be taken; or NULL, for their own order.
    uint64_t memory_limit;       // Of one step, in megabytes; 0 for that of -memory-limit.
};

bool pool_run(struct pool_job *job, struct error *error);

// Begins the next step of that stage. Returns the step that the worker was in.
struct task_step worker_enter(struct worker *worker, int stage);
// Goes back to a step, whose limits start anew.
void worker_resume(struct worker *worker, struct task_step step);
// If the next step of that stage, or one before it, has killed a worker, that crash. The step is then to be left out.
const struct crash *worker_next_crash(const struct worker *worker, int stage);
// Has a new worker begin the task again. Returns only where this worker is new itself.
void worker_start_afresh(struct worker *worker);
// Moves what the worker has printed on its standard streams to `out`, or drops it if that is NULL.
void worker_take_printed(struct worker *worker, struct buffer *out);

// While it is shielded, a worker is not ended with the job or the parent, so it can finish a file.
void worker_shield(struct worker *worker, bool shielded);
// The task in hand is the last.
const struct history *worker_history(const struct worker *worker);
// Whether no worker of this job has offered a lower value under that key, which is not 0.
bool worker_offer_least(struct worker *worker, uint64_t key, uint64_t value);

// The task's crash in its first step of that stage, or NULL.
const struct crash *task_crash(struct task task, int stage);
// Such as "SIGSEGV (Segmentation fault)", "exit(0)", "out of memory" or "no answer within the time limit".
void crash_describe(const struct crash *crash, struct buffer *out);
