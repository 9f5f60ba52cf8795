// The functions of the JIT whose counts of instructions changed, in `replay tpdiff`.
#include "diff/results/outline.h"

#include <inttypes.h>

// Those without a name are one row.
static const char views[] =
    "CREATE VIEW changed_functions AS SELECT * FROM (SELECT name, sum(base) AS base, sum(diff) AS diff FROM functions"
    " GROUP BY name) WHERE base != diff ORDER BY abs(diff - base) DESC, name";

static void add(struct outline *outline)
{
    if (!results_are_of(outline->results, "tpdiff"))
        return;
    // A function without a symbol is named by its offset, such as +0x1234.
    if (database_number(
            &outline->results->database,
            "SELECT 1 FROM (SELECT name FROM changed_functions LIMIT 15) WHERE coalesce(name, '+') GLOB '+*'"))
        outline_remark(outline, "To name more functions, put each JIT's .dbg file beside it.");
    const char *sql =
        arena_printf(outline->arena,
                     "SELECT diff - base AS Change, printf('%%+.3f%%%%', 100.0 * (diff - base) / %" PRIu64
                     ") AS [%%], base AS [Base instructions],"
                     " coalesce(name, 'all functions without a symbol') AS Function FROM changed_functions",
                     MAX(outline->totals.instructions[BASE], 1));
    outline_list(
        outline,
        (struct section){"Functions that changed most", "instructions, and their share of the base", .types = "snNc"},
        15, 20, sql);
    outline_json_list(outline, "functions", "SELECT * FROM changed_functions");
}

const struct topic tpdiff_topic = {views, add};
