// What the pool's two sides share. pool.c is the parent's side, and worker.c the worker's.
#pragma once

#include "support/process/pool.h"
#include "support/process/ring.h"

enum {
    MAX_OFFERS = 1024,
};

// Hands out the tasks. In shared memory.
struct queue {
    struct offer {
        uint64_t key, inverted_least;
    } offers[MAX_OFFERS];
    uint32_t next_group;
    uint32_t next_items[];
};

// A worker's state, in shared memory.
struct worker_board {
    uint64_t steps_begun;
    struct task_step step;
    bool finished, shielded, starts_afresh;
    struct history history;
    struct crash_state state;
    struct ring replies; // Each is a `struct reply_header` and its bytes.
};

struct reply_header {
    uint64_t size;
    uint32_t group, item;
};

struct worker {
    struct pool_job *job;
    struct queue *queue;
    struct worker_board *board;
    pid_t parent;
    int printed; // A file in memory that takes its standard streams.
    int bell;    // Its end of a pipe to the parent, which also closes when it dies.

    // In the worker.
    struct task task;
    VECTOR(uint32_t) step_counts; // Of that task, for each stage from the lowest.
};

// Runs in the forked process. If the task is resumed, it is done first.
__attribute__((noreturn)) void worker_main(struct worker *worker, struct task unfinished);
