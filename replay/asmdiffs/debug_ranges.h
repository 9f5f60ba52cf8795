// In a worker, checks a context's debug ranges, and puts the counts and the findings in its row.
#pragma once

#include "diff/debug/debug_check.h"
#include "replay/engine/compile.h"

// These name things in the context in hand, and load its names only when one is asked for.
struct address_namer station_address_namer(struct station *station);
struct address_namer station_method_namer(struct station *station);

// One compile by itself, with its inline scopes. Does nothing where it made no code.
void check_ranges_of(struct station *station, const struct attempt *attempt, struct row *row);
void check_ranges_across(struct station *station, const struct alignment *alignment, struct row *row);
// The same where there is no finding. Otherwise it leaves the row as it is, and returns false.
bool ranges_are_clean(struct station *station, const struct alignment *alignment, struct row *row);
