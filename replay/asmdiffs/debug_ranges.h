// In a worker, checks a context's debug ranges, and puts the counts and the findings in its row.
#pragma once

#include "diff/debug/debug_check.h"
#include "replay/engine/engine.h"

// These name things in the present context, and load its names only when one is asked for.
struct address_namer address_namer_of(const struct worker_state *worker);
struct address_namer method_namer_of(const struct worker_state *worker);

// One compile by itself, with its inline scopes. Does nothing where it made no code.
void check_ranges_of(const struct worker_state *worker, const struct compile_result *result, struct row *row);
void check_ranges_across(const struct worker_state *worker, const struct alignment *alignment, struct row *row);
// The same where there is no finding. Otherwise it leaves the row as it is, and returns false.
bool ranges_are_clean(const struct worker_state *worker, const struct alignment *alignment, struct row *row);
