// Tells the user what a recording's processes have noted in a status.
#pragma once

#include "collections/spool/status.h"

// Prints the note's count between the two texts, then any cause, and then the names that were kept.
void print_note(const struct spool_status *status, uint32_t index, const struct note *note, const char *before,
                const char *after);

// Prints a line for each cause of lost contexts or of unrecorded processes. Returns whether there were any.
bool losses_report(const struct spool_status *status);
