// A signal does not say whether it was sent to one process or to its whole group. The witness is a second process in
// our group, which does nothing but tell whether it got the signal too.
#pragma once

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid; // Below 0 where it could not be started.
    int socket;
};

// Call it with every signal blocked. `command` is the end of our own arguments.
struct witness witness_start(pid_t program, char *const *command);
bool witness_got(const struct witness *witness, const siginfo_t *signal_info);
// While we are stopped along with the program, has the witness continue us once the program is no longer stopped.
void witness_watch(const struct witness *witness, bool watching);
void witness_end(struct witness *witness);
