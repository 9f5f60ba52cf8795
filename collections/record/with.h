// The options -with and -with-option of `replay record`.
#pragma once

#include "collections/spool/extras.h"
#include "collections/spool/status.h"
#include "replay/cli/options.h"

extern const struct option with_options[];

// Reads the options, and refuses a JIT that cannot be started, and a setting that is known to have no effect.
bool with_plan(struct extra_plan *plan, struct error *error);

// Says what became of the extra compiles. Returns false where one of them never ran, or had a setting without effect.
bool with_report(const struct extra_plan *plan, const struct spool_status *status);
