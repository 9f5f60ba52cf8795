// What a run writes: the summary, and the files that options such as -details ask for.
#pragma once

#include "support/file.h"

struct results;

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

// The files of -details, -json, -f and -diffMCList. They are opened before the run, so that a bad path is refused at
// once, and get their names only when all are whole. All zeroes has none.
struct outputs {
    struct new_file files[4];
};

bool outputs_open(struct outputs *outputs, const struct results *results, struct error *error);
// Saves the results file too.
bool outputs_write(struct outputs *outputs, struct results *results, struct error *error);
void outputs_discard(struct outputs *outputs);

// What these leave in `out` is still to be written.
bool details_write(struct results *results, struct new_file *file, struct buffer *out, struct error *error);
void json_write(struct results *results, struct buffer *out);

// The summary that a run prints.
bool summary_write(struct results *results, struct buffer *out, struct error *error);
