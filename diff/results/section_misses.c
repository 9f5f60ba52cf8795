// The contexts that gave no code to compare: misses, by query and by callee, and methods that the JIT gave up on.
#include "diff/results/sections.h"

static const char views[] = "CREATE VIEW missed_callees AS SELECT miss_callee AS callee, count(*) AS contexts FROM rows"
                            " WHERE miss_callee IS NOT NULL GROUP BY callee ORDER BY contexts DESC, callee";

void row_add_miss(struct row *row, const struct compilation *compilation, const struct interface *interface)
{
    static const char *const kinds[] = {[MISS_UNRECORDED] = "unrecorded",
                                        [MISS_UNFINISHED] = "no recorded code",
                                        [MISS_UNUSABLE] = "unusable",
                                        [MISS_VECTOR_WIDTH] = "vector width"};
    row->failure = compilation->failure;
    row->miss = (struct row_miss){.query = interface->queries.items[compilation->missed.query].name,
                                  .kind = kinds[compilation->miss_kind]};
}

static void add_sections(struct sections *sections)
{
    if (sections->totals.missed) {
        sections_add_causes(sections, (struct section){.title = "Misses by query"}, 5, "missed");
        sections_add_list(sections, (struct section){"Misses by callee", .types = "nc"}, 5, 20,
                          "SELECT contexts AS Contexts, callee AS Callee FROM missed_callees");
    }
    struct section cure = {.title = "To get those answers, record the program again:"};
    if (sections->cure)
        ADD_LINE(sections, &cure, "  %s", sections->cure);
    sections_add(sections, cure);
    if (sections->totals.without_code)
        sections_add_causes(sections, (struct section){.title = "Contexts without code"}, 5, "no code");
}

const struct section_source misses_sections = {NULL, views, add_sections};
