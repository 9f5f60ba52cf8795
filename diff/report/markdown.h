// summary.md, for a comment on a pull request.
#pragma once

#include "diff/results/sections.h"

void markdown_write(const struct sections *sections, struct buffer *out);
