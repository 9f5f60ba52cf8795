// The tables of a report.
#pragma once

#include "diff/report/view.h"

// Leaves out those that would have no rows.
void sections_add_all(struct view *view);
