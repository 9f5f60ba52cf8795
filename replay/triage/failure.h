// Explains a compile that failed.
#pragma once

#include "replay/engine/compile.h"

// What went wrong, as lines of text. Of the failures with one signature, at least the smallest context's has it.
#define ATTACHMENT_TRIAGE "triage"
// With that: the options that select the contexts that it takes to fail, each after a space.
#define ATTACHMENT_TRIAGE_OPTIONS "triage options"

// One line that is the same for all failures with one cause, in any run. It lasts until the next task, and is empty for
// a compile that went well. It compiles nothing.
const char *failure_signature(struct station *station, const struct attempt *attempt);

// Sets the row's failure, attaches the triage, and saves the context where -r asks for that.
void report_failure(struct station *station, const struct attempt *attempt, struct row *row);
