// Lets the recorder run out of memory without ending the recorded program.
#pragma once

#include <stdbool.h>

// Returns false where an allocation failed. The function is then left by a jump, and what it was changing can only be
// freed. The jump must not pass the runtime's frames, so whatever the runtime or a JIT calls back needs its own call.
bool run_while_memory_lasts(void (*function)(void *), void *argument);

// A jump from a signal handler leaves those calls unfinished. These two let its target put that right.
void *recovery_save(void);
void recovery_restore(void *saved);
