// summary.md, for a comment on a pull request.
#pragma once

#include "diff/results/outline.h"

void markdown_write(const struct outline *outline, struct buffer *out);
