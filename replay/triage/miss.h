// Explains a miss in a row.
#pragma once

#include "replay/engine/compile.h"

// Sets the row's failure, and attaches any callee's name as "miss callee".
void report_miss(struct station *station, const struct attempt *attempt, struct row *row);
