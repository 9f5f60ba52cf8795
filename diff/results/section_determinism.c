// `replay determinism`: its findings, in groups by what the output depends on, and how much it could check.
#include "diff/results/sections.h"

#include <inttypes.h>

// Each shard has its own rows.
static const char tables[] = "CREATE TABLE coverage(cause, meaning, checked, differing);"
                             "CREATE TABLE renumberings(seed, renumbered, unchanged)";

static const char views[] = "CREATE VIEW coverage_by_cause AS SELECT cause, meaning, sum(checked) AS checked,"
                            " sum(differing) AS differing FROM coverage GROUP BY cause ORDER BY min(rowid)";

void results_add_coverage(struct results *results, const char *cause, const char *meaning, uint64_t checked,
                          uint64_t differing)
{
    results_insert(results, "coverage",
                   FIELDS(TEXT("cause", cause), TEXT("meaning", meaning), NUMBER("checked", checked),
                          NUMBER("differing", differing)));
}

void results_add_renumbering(struct results *results, uint64_t seed, uint64_t renumbered, uint64_t unchanged)
{
    results_insert(results, "renumberings",
                   FIELDS(NUMBER("seed", seed), NUMBER("renumbered", renumbered), NUMBER("unchanged", unchanged)));
}

static void add_sections(struct sections *sections)
{
    struct results *results = sections->results;
    if (!results_are_of(results, "determinism"))
        return;
    sections_add_groups(sections, "Findings", "diff");
    sections_add_list(sections, (struct section){"Coverage", .types = "tnnnt"}, UINT8_MAX, UINT8_MAX,
                      arena_printf(sections->arena,
                                   "SELECT cause AS Cause, '' || checked AS Checked, '' || differing AS Differing,"
                                   " '' || (%" PRIu64 " - checked) AS [Not checked], meaning AS Meaning"
                                   " FROM coverage_by_cause",
                                   sections->totals.taken));
    sqlite3_stmt *row = database_prepare(
        &results->database, "SELECT printf('Handles renumbered %d, left as they were and not checked %d (-seed %llu)',"
                            " sum(renumbered), sum(unchanged), seed) FROM renumberings GROUP BY seed");
    while (query_next(&results->database, row))
        ADD_REMARK(sections, "%s", column_text(row, 0));
}

const struct section_source determinism_sections = {tables, views, add_sections};
