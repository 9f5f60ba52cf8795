// `replay merge`.
#include "collections/tools/transfer.h"
#include "replay/cli/verb.h"

static int run(struct error *error)
{
    return run_transfer(TRANSFER_MERGE, error);
}

VERB(.name = "merge", .order = 24, .usage = "-o NEW.db COLLECTION...",
     .summary = "Joins collections into a new one, and leaves out duplicate contexts.", .shared_options = "o force",
     .run = run);
