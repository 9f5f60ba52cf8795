// What the two halves of the pool share: pool.c runs in the parent, and worker.c in each worker.
#pragma once

#include "support/process/pool.h"
#include "support/process/worker.h"

#include <sys/types.h>

enum {
    MAX_MINIMUMS = 1024,
    MAX_CRASHES = 8, // In one task.
    RING_BYTES = 1 << 20,
};

// A ring buffer in shared memory, from a worker to the parent. What is written outlives the writer, and costs it no
// system call.
struct ring {
    _Alignas(64) uint64_t written;
    _Alignas(64) uint64_t taken;
    uint8_t bytes[RING_BYTES];
};

// In memory that all workers share.
struct queue {
    struct minimum {
        uint64_t key, inverted_value;
    } minimums[MAX_MINIMUMS];
    uint32_t next_group;
    uint32_t next_items[];
};

struct task_step {
    enum step_kind kind;
    uint32_t repeat; // How many steps with this key the task had begun before.
    uint64_t key;
};

// In memory that one worker shares with the parent.
struct worker_shared {
    uint64_t tasks_begun, step_changes;
    bool finished, defers_kill, restarts;
    struct task_step step;
    struct task task;
    struct history history;
    struct crash_state crash_state;
    struct ring replies; // Each is a `struct reply_header` and its bytes.
};

struct reply_header {
    uint64_t size;
    uint32_t group, item;
    uint64_t failed; // The bytes are the message.
};

// What a worker is forked with.
struct worker {
    const struct pool_job *job;
    struct queue *queue;
    struct worker_shared *shared;
    unsigned number;
    pid_t parent;
    int printed; // A file in memory that takes its standard streams.
    int wake_fd; // Its end of a pipe to the parent, which also closes when it dies.

    bool keeps_group;       // It replaces a worker, and goes on with the group of `unfinished`.
    struct task unfinished; // To be done first, if it is resumed.
    VECTOR(struct step_crash {
        struct task_step step;
        struct crash crash;
    }) crashes; // In that task.
};

__attribute__((noreturn)) void worker_main(const struct worker *worker);

// From now on, a step that takes more than this many megabytes ends the process, which notes its stack. 0 is no limit.
void memory_limit_start(const struct worker_shared *shared, uint64_t megabytes);

// Whether all the steps so far have together leaked about as much as one may take.
bool memory_has_leaked(void);
