// The functions of the JIT whose counts of instructions changed, in `replay tpdiff`.
#include "diff/results/sections.h"

#include <inttypes.h>

// Each side of each shard has its own rows.
static const char tables[] = "CREATE TABLE functions(name, base, diff)";

// Those without a name are one row.
static const char views[] =
    "CREATE VIEW changed_functions AS SELECT * FROM (SELECT name, sum(base) AS base, sum(diff) AS diff FROM functions"
    " GROUP BY name) WHERE base != diff ORDER BY abs(diff - base) DESC, name";

void results_add_function(struct results *results, const char *name, enum side_index side, uint64_t instructions)
{
    results_insert(results, "functions",
                   FIELDS(TEXT("name", name), NUMBER("base", side == BASE ? instructions : 0),
                          NUMBER("diff", side == DIFF ? instructions : 0)));
}

static void add_sections(struct sections *sections)
{
    if (!results_are_of(sections->results, "tpdiff"))
        return;
    // A function without a symbol is named by its offset, such as +0x1234.
    if (database_number(
            &sections->results->database,
            "SELECT 1 FROM (SELECT name FROM changed_functions LIMIT 15) WHERE coalesce(name, '+') GLOB '+*'"))
        ADD_REMARK(sections, "To name more functions, put each JIT's .dbg file beside it.");
    const char *sql =
        arena_printf(sections->arena,
                     "SELECT diff - base AS Change, printf('%%+.3f%%%%', 100.0 * (diff - base) / %" PRIu64
                     ") AS [%%], base AS [Base instructions],"
                     " coalesce(name, 'all functions without a symbol') AS Function FROM changed_functions",
                     MAX(sections->totals.instructions[BASE], 1));
    sections_add_list(
        sections,
        (struct section){"Functions that changed most", "instructions, and their share of the base", .types = "snNc"},
        15, 20, sql);
}

const struct section_source tpdiff_sections = {tables, views, add_sections};
