// Works out today's columns from those of format 1. The messages that this takes apart are the ones that format 1
// holds.
#include "diff/results/format_1.h"

#include "diff/results/row.h"

// A column that comes before `*` hides the stored one of its name. Format 1 counted a skipped context as matching or
// not matching too. It has neither the recorded size of a context, nor why a JIT made no code.
static const char views[] =
    "CREATE TEMP VIEW sides AS SELECT *, hash AS file_hash FROM main.sides;"

    "CREATE TEMP VIEW rows AS SELECT iif(result = 'Skipped' AND failure IS NULL, NULL, matches) AS matches, *,"
    " base_ActualCodeBytes AS code_bytes,"
    " iif(result = 'Success' AND reasons = '' AND NOT base_ActualCodeBytes, 'unknown', NULL) AS no_code,"
    " iif(result = 'Miss', substr(failure, 1, instr(failure || '(', '(') - 1), NULL) AS miss_query,"
    " CASE WHEN result != 'Miss' THEN NULL WHEN instr(failure, '): Vector<T> ') THEN '" MISS_VECTOR_WIDTH "'"
    "  WHEN instr(failure, '): ') THEN '" MISS_UNUSABLE "' ELSE '" MISS_UNRECORDED "' END AS miss_kind,"
    " ((reasons NOT LIKE 'code%') << 40) + base_ActualCodeBytes + diff_ActualCodeBytes AS example_rank"
    " FROM main.rows;"

    "CREATE TEMP VIEW totals AS SELECT matching - coalesce(skipped_matching, 0) AS matching,"
    " not_matching - coalesce(skipped_not_matching, 0) AS not_matching, *, 0 AS rejected"
    " FROM main.totals LEFT JOIN (SELECT collection, min_opts,"
    "  sum(result = 'Skipped' AND matches = 'True') AS skipped_matching,"
    "  sum(result = 'Skipped' AND matches = 'False' AND failure IS NULL) AS skipped_not_matching,"
    "  sum(base_result = 'Error') AS failed_in_base, sum(diff_result = 'Error') AS failed_in_diff,"
    "  sum(result = 'Success' AND reasons = '' AND NOT base_ActualCodeBytes) AS without_code,"
    "  sum(base_ActualCodeBytes) AS tried_bytes, sum(inconclusive * base_ActualCodeBytes) AS inconclusive_bytes,"
    "  sum(inconclusive AND NOT base_ActualCodeBytes) AS of_unknown_size"
    "  FROM (SELECT *, result IN ('Miss', 'Skipped') AND reasons = '' AS inconclusive FROM main.rows) GROUP BY 1, 2)"
    " USING (collection, min_opts)";

void format_1_upgrade(struct database *database)
{
    database_run(database, views);
}
