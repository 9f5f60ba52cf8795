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

// Writes and empties the buffer once it is large, so that a long output costs no memory.
static inline bool output_write_if_large(struct new_file *file, struct buffer *text, struct error *error)
{
    return text->size < 1 << 16 || new_file_write(file, text, error);
}
