// What the files of this folder share.
#pragma once

#include "diff/report/attachments.h"
#include "diff/results/sections.h"
#include "support/escape.h"

// In the first line of summary.md and of index.html, so that a later report knows that it may replace them.
#define REPORT_MARK "<!-- A report of replay. -->"

// Where a collection's .dasm files go within base/ and diff/: "" for the only one, or else such as "2-csc/".
const char *folder_of_collection(const struct results *results, size_t collection, struct arena *arena);

// summary.md, for a comment on a pull request.
void markdown_write(const struct sections *sections, struct buffer *out);

// index.html: the files of page/, the sections and the listed contexts as JSON, and then the contexts' details.
bool page_write(const struct sections *sections, struct new_file *file, struct error *error);
// The build makes these from page/.
extern const char page_markup[], page_style[], page_script[];

// What the page shows of each context in the table `listed` when it is picked: its listing, the sections' details, and
// its JIT metrics. The details of consecutive contexts form a chunk, with a form feed after each. A chunk is deflated
// and written in base 64 as an inert script element, which the page inflates only when it needs it.
bool chunks_write(const struct sections *sections, struct new_file *file, struct error *error);
