// Runs tasks in forked workers, so that code that crashes, hangs or exits takes nothing else with it.
//
// Tasks come in groups that are cheaper to do together. A worker keeps to its group, and helps with another only when
// there are no new ones. When a worker crashes, a new one begins the same task again, and leaves out the step that
// crashed: see support/process/worker.h.
#pragma once

#include "support/buffer.h"

struct task {
    uint32_t group, item;
    bool is_resumed; // Another worker had begun it.
    bool has_crashed;
};

// Of one step. 0 is none.
struct limits {
    double seconds;
    uint64_t megabytes;
};

// In a worker: does a task and appends its reply. Failing ends the job, with that error.
typedef bool task_function(void *state, struct task task, struct buffer *reply, struct error *error);
// In the parent. Failing ends the job.
typedef bool reply_function(void *state, struct task task, struct reader *reply, struct error *error);

struct pool_job {
    void *state;
    task_function *work;
    reply_function *receive;
    const uint32_t *group_sizes;
    const uint32_t *group_order; // The groups in the order to take them; or NULL, for their own.
    uint32_t group_count;
    unsigned workers;
    struct limits limits;
    bool whole_groups; // No worker helps with another's group.
    bool *stop;        // The job ends once this is set. May be NULL.
};

bool pool_run(const struct pool_job *job, struct error *error);

// Does one task in a new process, and appends its reply.
bool run_in_child(task_function *work, void *state, struct limits limits, struct buffer *reply, struct error *error);
