// summary.md, for a comment on a pull request.
#pragma once

#include "diff/report/view.h"

void markdown_write(struct view *view, struct buffer *out);
