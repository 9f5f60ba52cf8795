// Runs the recorded program as a child that behaves as if it had been run directly.
#pragma once

#include "support/error.h"

#include <pthread.h>
#include <signal.h>

// A helper process that tells which signals were sent to our whole process group.
struct witness {
    pid_t pid; // Below 0 where it could not be started.
    int socket;
};

// Call it with every signal blocked. `command` is the end of our own arguments.
struct witness witness_start(pid_t program, char *const *command);
void witness_end(struct witness *witness);

// Stands in for the program until it ends: a signal to us reaches it once, and we stop when it stops.
// Call it with every signal blocked in every thread. Returns the program's wait status.
int relay_signals(pid_t program, const struct witness *witness);

struct program {
    pid_t pid;
    int status;
    sigset_t old_mask;
    struct witness witness;
    pthread_t relay;
    bool has_relay;
};

// `spool` is the value of SPOOL_VARIABLE. On failure, `status` is that of a shell that could not run the command.
bool program_start(struct program *program, char *const *command, const char *spool, struct error *error);
// Waits for a second or two. Returns whether the program has ended.
bool program_wait(struct program *program);
// Where a signal ended the program, ends this process with it too.
int program_exit_code(const struct program *program);
