// Reads results files of format 1, whose `rows` and `totals` lack some of today's columns.
#pragma once

#include "support/database.h"

// Puts temporary views with all the columns in front of those two tables. The file is not changed.
void format_1_upgrade(struct database *database);
