// Runs an extra JIT inside the recorded program, so that a fault, an abort or an endless loop ends only that call.
//
// A lock lets one trapped call run at a time, since a replayed JIT's host is not thread-safe.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PAST_TIME_LIMIT "no answer within the time limit"

// Gives NULL where the function returned. Otherwise it was left by a jump, and may still hold memory and locks; the
// result then says why. Only the time under the lock counts towards the limit, and 0 is none.
const char *fault_trap_run(void (*function)(void *), void *argument, uint64_t microseconds);

// Whether the trapped call has passed its limit. It then has a second to return before it is left by a jump.
bool fault_trap_is_late(void);

// From inside a trapped call, runs the runtime's code without the lock: its signals are its own, and it may wait for
// another thread's compile, or start one on this thread.
void fault_trap_unlock_while(void (*function)(void *), void *argument);
