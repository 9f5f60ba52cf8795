// What the checks of debug ranges found.
#include "diff/results/outline.h"

// The plainest faults come first. A finding ends at an empty line, and its first line names the range.
static const char views[] =
    "CREATE VIEW debug_findings AS SELECT id, collection, context, name, findings,"
    " substr(text, 1, instr(text, char(10)) - 1) AS first, substr(text, 1, instr(text, char(10, 10))) AS excerpt"
    " FROM contexts JOIN attached USING (collection, context) WHERE findings AND kind = '" ATTACHMENT_FINDINGS "'"
    " ORDER BY NOT invalid_ranges, samples DESC, base_ActualCodeBytes, id";

static void add(struct outline *outline)
{
    const struct totals *totals = &outline->totals;
    struct arena *arena = outline->arena;
    if (totals->debug_edges_checked || totals->debug_edges_not_checked || totals->with_debug_findings)
        outline_remark(
            outline, "Debug ranges invalid %s, slipped %s; edges checked %s, not checked %s.",
            format_count(arena, totals->invalid_debug_ranges), format_count(arena, totals->slipped_debug_edges),
            format_count(arena, totals->debug_edges_checked), format_count(arena, totals->debug_edges_not_checked));
    outline_json_list(outline, "debug_findings",
                      "SELECT collection, context, name, findings, first FROM debug_findings");
    if (!totals->with_debug_findings)
        return;
    outline_list(
        outline, (struct section){"Debug findings", .types = "nxcc"}, 0, 20,
        "SELECT findings AS Findings, id AS Context, name AS Method, first AS [First finding] FROM debug_findings");
    outline_examples(outline, (struct section){.title = "Debug findings"},
                     "SELECT id, 'First debug finding of', name, excerpt FROM debug_findings LIMIT 3");
}

const struct topic debug_ranges_topic = {views, add};
