// Tells the user what a recording's processes have noted in a status.
#pragma once

#include "collections/spool/status.h"
#include "support/buffer.h"

// Appends ": " and the cause, where the note has one, and then the names that were kept.
void note_describe(const struct spool_status *status, uint32_t index, const struct note *note, struct buffer *out);

// Prints a line for each cause of lost contexts or of unrecorded processes. Returns whether there were any.
bool losses_report(const struct spool_status *status);
