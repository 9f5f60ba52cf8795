// Runs the recorded program as a child that behaves as if it had been run directly.
#pragma once

#include "support/error.h"

#include <signal.h>

struct program {
    pid_t pid;
    int status;
    sigset_t passed_on, old_mask;
};

// On failure, `status` is that of a shell that could not run the command.
bool program_start(struct program *program, char *const *command, const char *spool_folder, struct error *error);
// Waits for about a second, passing signals on. Returns whether the program has ended.
bool program_wait(struct program *program);
// Where a signal ended the program, ends this process with it too.
int program_exit_code(const struct program *program);
