// index.html: the files of page/, the sections and the listed contexts as JSON, and then the contexts' details.
#pragma once

#include "diff/results/sections.h"
#include "support/file.h"

// The build makes these from page/.
extern const char page_markup[], page_style[], page_script[];

bool page_write(const struct sections *sections, struct new_file *file, struct error *error);
