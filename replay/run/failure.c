// Names the cause of a failure.
#include "replay/run/failure.h"

void report_failure(struct station *station, const struct attempt *attempt, struct row *row)
{
    row->failure = attempt->compilation.failure;
    if (!attempt->death)
        return;
    struct buffer cause = {0};
    death_describe(attempt->death, &cause);
    row->failure = arena_string(&station->arena, buffer_string(&cause));
    buffer_free(&cause);
}
