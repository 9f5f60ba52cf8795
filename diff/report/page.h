// index.html: the files of page/, the view and the listed contexts as JSON, and then the contexts' details.
#pragma once

#include "diff/report/view.h"
#include "support/file.h"

// The build makes these from page/.
extern const char page_markup[], page_style[], page_script[];

// A failure of SQLite's is left in the database for the caller to check.
bool page_write(struct view *view, struct new_file *file, struct error *error);
