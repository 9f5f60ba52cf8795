// A progress bar, drawn only where the standard error stream is a terminal.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    uint64_t done, total;
    uint64_t started, drawn; // In microseconds.
    bool enabled, visible;
};

struct progress progress_start(uint64_t total);
void progress_step(struct progress *progress);
// Clears the line, for other text. A later step draws it again.
void progress_hide(struct progress *progress);
