// Stands in for the recorded program until it ends. A signal to us reaches it once, and we stop when it stops.
#pragma once

#include <signal.h>

// A helper process that tells which signals were sent to our whole process group.
struct witness {
    pid_t pid; // Below 0 where it could not be started.
    int socket;
};

// Call it with every signal blocked. `command` is the end of our own arguments.
struct witness witness_start(pid_t program, char *const *command);
void witness_end(struct witness *witness);

// Call it with every signal blocked in every thread. Returns the program's wait status.
int relay_signals(pid_t program, const struct witness *witness);
