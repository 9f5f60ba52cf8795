// Runs the command of -test on a candidate.
#pragma once

#include <stdbool.h>

// Whether it exits with 0. The shell has the path as $1, which is also put after a command that does not use it. All
// that the command starts ends when it does, or when this process does.
bool test_command_accepts(const char *command, const char *path);
