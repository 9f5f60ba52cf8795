// Names the cause of a failure.
#include "replay/run/failure.h"

void report_failure(struct station *station, const struct attempt *attempt, struct row *row)
{
    row->failure = failure_signature(station, attempt);
}
