// Draws the progress bar.
#include "support/progress.h"

#include "support/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    REDRAW_MICROSECONDS = 100000,
    WIDTH = 30,
};

// On a narrow terminal, a line that wrapped could not be drawn over.
#define NO_WRAP "\033[?7l"
#define WRAP "\033[?7h"

struct progress progress_start(uint64_t total)
{
    uint64_t now = clock_microseconds();
    return (struct progress){.total = total, .started = now, .drawn = now, .enabled = isatty(STDERR_FILENO)};
}

void progress_step(struct progress *progress)
{
    progress->done++;
    uint64_t now = progress->enabled ? clock_microseconds() : progress->drawn;
    if (now - progress->drawn < REDRAW_MICROSECONDS || progress->done > progress->total)
        return;
    double share = (double)progress->done / (double)progress->total;
    int filled = (int)(share * WIDTH);
    (void)fprintf(stderr, NO_WRAP "\r[%.*s%*s] %" PRIu64 "/%" PRIu64 ", %.0f s left\033[K" WRAP, filled,
                  "##############################", WIDTH - filled, "", progress->done, progress->total,
                  (double)(now - progress->started) / 1e6 * (1 / share - 1));
    progress->drawn = now;
    progress->visible = true;
}

void progress_hide(struct progress *progress)
{
    if (progress->visible)
        (void)fputs("\r\033[K", stderr);
    progress->visible = false;
}
