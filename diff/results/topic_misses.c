// The contexts that gave no code to compare: misses, by query and by callee, and methods that the JIT gave up on.
#include "diff/results/outline.h"

static const char views[] =
    "CREATE VIEW missed_callees AS SELECT text AS callee, count(*) AS contexts"
    " FROM attached JOIN rows USING (collection, context) WHERE kind = '" ATTACHMENT_MISS_CALLEE "' AND result = 'Miss'"
    " GROUP BY callee ORDER BY contexts DESC, callee";

static void add(struct outline *outline)
{
    if (outline->totals.missed) {
        outline_causes(outline, (struct section){.title = "Misses by query"}, 5, "missed");
        outline_list(outline, (struct section){"Misses by callee", .types = "nc"}, 5, 20,
                     "SELECT contexts AS Contexts, callee AS Callee FROM missed_callees");
    }
    if (outline->totals.without_code)
        outline_causes(outline, (struct section){.title = "Contexts without code"}, 5, "no code");
}

const struct topic misses_topic = {views, add};
