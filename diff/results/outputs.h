// What a run writes: the summary, the log, and the files that options such as -details ask for.
#pragma once

#include "diff/results/row.h"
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

enum results_output {
    RESULTS_DETAILS,
    RESULTS_JSON,
    RESULTS_FAILING_LIST,
    RESULTS_DIFF_LIST,
    RESULTS_OUTPUT_COUNT,
};

// Opens those files before the run, so that a bad path is refused at once.
bool outputs_open(struct results *results, struct error *error);
// Saves the results file too. The files get their names only when all are whole.
bool outputs_write(struct results *results, struct error *error);

// What these leave in `out` is still to be written.
bool details_write(struct results *results, struct new_file *file, struct buffer *out, struct error *error);
void json_write(struct results *results, struct buffer *out);

// The summary that a run prints.
bool summary_write(struct results *results, struct buffer *out, struct error *error);

// SuperPMI's log: a line for each problem as it is found, and its closing line. They are printed only where -v or the
// positional form shows that a script may be reading, and all go to the file that -w names. All zeroes is closed.
struct log {
    const char *verbosity; // The letters of -v in lower case; or NULL, which prints only the summary.
    int console;           // Where to print.
    const char *path;      // Of the open `file`, or NULL.
    int file;
};

// Logs one line, and prints it where -v has the letter.
PRINTF_LIKE(4) bool log_line(struct log *log, char letter, struct error *error, const char *format, ...);
bool log_row(struct log *log, const struct row *row, struct error *error);
// Prints the summary, unless -v leaves it out, and then the closing line.
bool log_conclusion(struct log *log, const struct results *results, struct buffer *summary, struct error *error);
void log_close(struct log *log);
