// `replay copy`.
#include "collections/tools/transfer.h"
#include "replay/cli/verb.h"

static int run(struct error *error)
{
    return run_transfer(TRANSFER_COPY, error);
}

VERB(.name = "copy", .order = 25, .usage = "-o NEW.db [OPTIONS] COLLECTION",
     .summary = "Writes the selected contexts, or all, to a new collection.\n"
                "From a damaged collection it saves what it can, names what it lost, and exits 255.",
     .shared_options = "o force no-borrow " SELECTION_OPTIONS, .own_options = {transfer_options}, .run = run);
