// Explains a compile that failed.
#pragma once

#include "replay/run/station.h"

// One line that is the same for all failures with one cause, in any run. It lasts until the next task, and is empty for
// a compile that went well. It compiles nothing.
const char *failure_signature(struct station *station, const struct attempt *attempt);

// Sets the row's failure.
void report_failure(struct station *station, const struct attempt *attempt, struct row *row);
