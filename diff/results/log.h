// SuperPMI's log: a line for each problem as it is found, and its closing line. They are printed only where -v or the
// positional form shows that a script may be reading, and all go to the file that -w names.
#pragma once

#include "diff/results/results.h"

// All zeroes is closed.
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
