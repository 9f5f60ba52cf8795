// Runs the recorded program as a child that behaves as if it had been run directly.
#pragma once

#include "collections/record/relay.h"
#include "support/error.h"

#include <pthread.h>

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
