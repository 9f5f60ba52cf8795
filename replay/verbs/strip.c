// `replay strip`.
#include "collections/tools/transfer.h"
#include "replay/cli/verb.h"

static int run(struct error *error)
{
    return run_transfer(TRANSFER_STRIP, error);
}

VERB(.name = "strip", .order = 26, .usage = "-o NEW.db OPTIONS COLLECTION",
     .summary = "Writes all but the selected contexts to a new collection.",
     .shared_options = "o force no-borrow " SELECTION_OPTIONS, .own_options = {transfer_options}, .run = run);
