// Explains a compile that failed.
#pragma once

#include "replay/run/station.h"

// Sets the row's failure.
void report_failure(struct station *station, const struct attempt *attempt, struct row *row);
