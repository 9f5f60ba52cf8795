// Where a run's results go.
#pragma once

#include "support/file.h"

struct output_paths {
    const char *details, *json, *failing_list, *diff_list, *report, *results; // NULL where not wanted.
    mode_t (*mode_of)(const char *path); // The widest mode for a new file at the path.
    replace_check *may_replace;          // Or NULL.
};

// Whether the path, which may be NULL, is "-" or /dev/stdout.
bool is_standard_output(const char *path);
// As `new_file_open`, with no more than `mode`. It takes the standard output too.
bool output_paths_open(const struct output_paths *paths, struct new_file *file, const char *path, mode_t mode,
                       struct error *error);
