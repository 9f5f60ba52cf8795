// The course of `replay minimize`.
#pragma once

#include "support/error.h"

// `test` is the command of -test, or NULL. Returns the exit code.
int run_minimize(const char *test, struct error *error);
