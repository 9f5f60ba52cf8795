// Stands in for the recorded program until it ends. A signal to us reaches it once, and we stop when it stops.
#pragma once

#include "collections/record/witness.h"

// Call it with every signal blocked in every thread. Returns the program's wait status.
int relay_signals(pid_t program, const struct witness *witness);
