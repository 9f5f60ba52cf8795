// Runs an extra JIT inside the recorded program so that its faults, aborts and endless loops end only that call.
//
// One guarded call runs at a time, since a replayed JIT's host is not made for threads.
#pragma once

#include <stdbool.h>

// Returns false where the function was cut short. Whatever it held is then lost.
bool guard_run(void (*function)(void *), void *argument, double cpu_seconds);

// From inside a guarded call, runs the runtime's code: its signals are its own, and it may wait for another thread's
// compile, or start one on this thread.
void guard_step_outside(void (*function)(void *), void *argument);
