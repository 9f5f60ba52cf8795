// The findings of `replay determinism`, in groups by what the output depends on.
#include "diff/results/outline.h"

static void add(struct outline *outline)
{
    if (results_are_of(outline->results, "determinism"))
        outline_groups(outline, &(struct grouping){"Findings", "diff", ATTACHMENT_EVIDENCE, ATTACHMENT_REPEAT, false});
}

const struct topic determinism_topic = {NULL, add};
