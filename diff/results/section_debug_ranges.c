// What the checks of debug ranges found.
#include "diff/results/sections.h"

enum {
    FINDINGS_KEPT = 20, // Of one context. All are counted.
};

static const char tables[] = "CREATE TABLE findings(collection, context, rank, text, excerpt)";

// Contexts with invalid ranges come first, since those are surely wrong.
static const char views[] =
    "CREATE INDEX findings_by_row ON findings(collection, context, rank);"
    "CREATE VIEW debug_findings AS SELECT id, collection, context, name, findings, text AS first, excerpt"
    " FROM findings CROSS JOIN contexts USING (collection, context) WHERE rank = 0"
    " ORDER BY NOT invalid_ranges, samples DESC, base_ActualCodeBytes, id";

static const char details[] =
    "SELECT text, excerpt || char(10) FROM findings WHERE collection = ?1 AND context = ?2 UNION ALL"
    " SELECT printf('(findings left out: %d)', more), '' FROM (SELECT findings - (SELECT count(*) FROM findings"
    "  WHERE collection = ?1 AND context = ?2) AS more FROM rows WHERE collection = ?1 AND context = ?2) WHERE more";

void row_add_debug_check(struct row *row, const struct debug_check *check)
{
    row->facts.debug = (struct debug_counts){.invalid = (uint32_t)check->findings.count - check->shifted,
                                             .shifted = check->shifted,
                                             .checked = check->checked,
                                             .not_checked = check->not_checked};
    for (size_t i = 0; i < MIN(check->findings.count, FINDINGS_KEPT); i++) {
        const struct debug_finding *finding = &check->findings.items[i];
        row_add_record(
            row, "findings",
            FIELDS(ROW_KEY(row), NUMBER("rank", i), TEXT("text", finding->text), TEXT("excerpt", finding->excerpt)),
            check->arena);
    }
}

static void add_sections(struct sections *sections)
{
    const struct totals *totals = &sections->totals;
    struct arena *arena = sections->arena;
    if (totals->debug_edges_checked || totals->debug_edges_not_checked || totals->with_debug_findings)
        ADD_REMARK(sections, "Debug ranges invalid %s, slipped %s; edges checked %s, not checked %s.",
                   format_count(arena, totals->invalid_debug_ranges), format_count(arena, totals->slipped_debug_edges),
                   format_count(arena, totals->debug_edges_checked),
                   format_count(arena, totals->debug_edges_not_checked));
    if (!totals->with_debug_findings)
        return;
    sections_add_list(
        sections, (struct section){"Debug findings", .types = "nxcc"}, 0, 20,
        "SELECT findings AS Findings, id AS Context, name AS Method, first AS [First finding] FROM debug_findings");
    sections_add_examples(
        sections, (struct section){.title = "Debug findings"},
        "SELECT id, 'First debug finding of', name, first || char(10) || excerpt FROM debug_findings LIMIT 3");
    sections_add_context_detail(sections, "Debug findings", details);
}

const struct section_source debug_ranges_sections = {tables, views, add_sections};
