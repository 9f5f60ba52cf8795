// Copies of files in memory, which stay as they are when the files are rebuilt. They last as long as the process.
#pragma once

#include "support/error.h"

// Copies the file, unless that has been done.
bool snapshot_take(const char *path, struct error *error);
// A path that opens the file's snapshot; or `path` itself, where there is none.
const char *snapshot_path(const char *path);
// Whether the file is still as it was when its snapshot was taken.
bool snapshot_is_current(const char *path);

// The descriptor of a new copy in memory of the file `from`, or -1. The copy is named after `path`.
int copy_to_memory(const char *from, const char *path, struct error *error);
