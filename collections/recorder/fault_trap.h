// Runs an extra JIT inside the recorded program so that its faults, aborts and endless loops end only that call.
//
// One guarded call runs at a time, since a replayed JIT's host is not made for threads.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PAST_TIME_LIMIT "no answer within the time limit"

// Gives NULL where the function returned. Otherwise it was left by a jump, and may still hold memory and locks; the
// result then says why. Only the time inside the guard counts towards the limit, and 0 is none.
const char *guard_run(void (*function)(void *), void *argument, uint64_t microseconds);

// Whether the guarded call has passed its limit. It then has a second to return before it is left by a jump.
bool guard_is_late(void);

// From inside a guarded call, runs the runtime's code: its signals are its own, and it may wait for another thread's
// compile, or start one on this thread.
void guard_step_outside(void (*function)(void *), void *argument);
