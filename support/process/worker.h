// What a task can do in the worker that runs it. Outside a worker these do nothing.
//
// A task marks each piece of work that may crash as a step, and names it by a key. Limits of time and memory apply to
// steps only. Once a step has crashed, the workers that resume the task leave it out, and any later one with its key.
#pragma once

#include "support/process/crash_state.h"

enum {
    MAX_HISTORY = 8192,
};

enum step_kind {
    STEP_UNLIMITED, // Our own code, as is everything outside a step. A second crash there ends the job.
    STEP_OPTIONAL,  // Our own code, in work that the task can do without.
    STEP_FOREIGN,   // Code under test.
};

// The labels that one worker was given by `worker_note`. Label N, from 0, is at N % MAX_HISTORY.
struct history {
    uint64_t count;
    uint64_t labels[MAX_HISTORY];
};

// How a worker ended in a step. It holds no pointers.
struct crash {
    int signal; // 0 where the worker called exit.
    int exit_code;
    bool timed_out, out_of_memory;
    char printed[4096]; // The end of what it printed in that step.
    size_t printed_size;
    struct crash_state state;
    struct history history;
};

// Such as "SIGSEGV (Segmentation fault)", "exit(0)", "out of memory" or "no answer within the time limit".
struct crash_cause {
    char text[64];
} crash_cause(const struct crash *crash);

// Returns NULL, and begins the step; or returns the crash for which the step is to be left out. Steps can nest.
const struct crash *step_begin(enum step_kind kind, uint64_t key);
// The limits of any outer step start anew.
void step_end(void);

// Exits, so that a new worker begins the task again. Returns only where this task is the worker's first.
void worker_restart(void);
// Moves what the worker has printed on its standard streams to `out`, or drops it if that is NULL.
void worker_take_printed(struct buffer *out);
// While this is on, the worker is not killed with the job or the parent, so it can finish a file.
void worker_defer_kill(bool defers);
// Wakes the parent, so that it reads the replies now and not at its next poll.
void worker_wake_parent(void);
// From 0, and below the job's number of workers. A worker that replaces another has its number.
unsigned worker_number(void);

// Adds a label, such as a context's number, to the history that a crash reports. Repeats in a row count once.
void worker_note(uint64_t label);
const struct history *worker_history(void);

// Lowers the minimum that the job's workers share under a key other than 0. Returns whether it is now this value.
bool shared_minimum_lower(uint64_t key, uint64_t value);
// UINT64_MAX where there is none yet.
uint64_t shared_minimum(uint64_t key);
