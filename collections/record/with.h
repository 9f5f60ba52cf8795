// Plans the extra compiles that -with and -with-option ask for, and reports on them.
#pragma once

#include "collections/spool/format.h"
#include "collections/spool/status.h"
#include "support/process/pool.h"
#include "support/text.h"

struct with_config {
    word_list jits, setting_lists; // As the user gave them.
    word_list interface_files;
    struct limits limits;
    struct arena *arena;
};

// Refuses a JIT that cannot be started, and a setting that is known to have no effect.
bool with_plan(const struct with_config *config, struct extra_plan *plan, struct error *error);

// Says what became of the extra compiles. Returns false where one of them never ran, or had a setting without effect.
bool with_report(const struct with_config *config, const struct extra_plan *plan, const struct spool_status *status);
