// Reads results files of format 1, which hold some facts only in messages and in attachments of text or JSON.
#include "diff/results/results_file.h"

// A column that comes before `*` hides the stored one of its name. Format 1 counted a skipped context as matching or
// not matching too. It has neither the recorded size of a context, nor why a JIT made no code.
const char format_1_views[] =
    "CREATE TEMP VIEW texts AS SELECT collection, context, kind, CAST(data AS TEXT) AS text FROM main.attachments;"
    "CREATE TEMP VIEW attachments AS SELECT * FROM main.attachments"
    " WHERE kind IN ('short diff', 'whole diff', 'listing', 'base dasm', 'diff dasm', 'base metrics', 'diff metrics');"
    "CREATE TEMP VIEW sides AS SELECT *, hash AS file_hash FROM main.sides;"

    "CREATE TEMP VIEW rows AS SELECT iif(result = 'Skipped' AND failure IS NULL, NULL, matches) AS matches, *,"
    " base_ActualCodeBytes AS code_bytes,"
    " iif(result = 'Success' AND reasons = '' AND NOT base_ActualCodeBytes, 'unknown', NULL) AS no_code,"
    " iif(result = 'Miss', substr(failure, 1, instr(failure || '(', '(') - 1), NULL) AS miss_query,"
    " CASE WHEN result != 'Miss' THEN NULL WHEN instr(failure, '): Vector<T> ') THEN 'vector width'"
    "  WHEN instr(failure, '): ') THEN 'unusable' ELSE 'unrecorded' END AS miss_kind,"
    " ((reasons NOT LIKE 'code%') << 40) + base_ActualCodeBytes + diff_ActualCodeBytes AS example_rank,"
    " iif(reasons = '', 0, (SELECT sum(1 << key) FROM json_each(json_array('code', 'data', 'gc', 'eh', 'unwind',"
    "  'debug', 'alloc', 'notify', 'outcome')) WHERE instr(reasons, value))) AS reason_bits,"
    " iif(result = 'Miss', (SELECT text FROM texts t"
    "  WHERE (t.collection, t.context, kind) = (r.collection, r.context, 'miss callee')), NULL) AS miss_callee"
    " FROM main.rows r;"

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
    " USING (collection, min_opts);"

    "CREATE TEMP VIEW edits AS SELECT collection, context, text ->> 'signature' AS signature,"
    " nullif(text ->> 'change', 'unchanged') AS change, text ->> 'lines' AS lines,"
    " text ->> '$.instructions[0]' AS base_count, text ->> '$.instructions[1]' AS diff_count,"
    " json_array_length(text, '$.gained') AS inlines_gained, json_array_length(text, '$.lost') AS inlines_lost"
    " FROM texts WHERE kind = 'edit';"
    "CREATE TEMP VIEW inline_changes AS SELECT collection, context, value AS inlinee, path = '$.gained' AS is_gained"
    " FROM texts, json_tree(text) WHERE kind = 'edit' AND path IN ('$.gained', '$.lost');"
    "CREATE TEMP VIEW inlinee_changes AS SELECT collection, context, value ->> 0 AS inlinee, value ->> 1 AS gained,"
    " value ->> 2 AS lost FROM texts, json_each(text, '$.inlinees') WHERE kind = 'edit';"

    "CREATE TEMP VIEW callers AS SELECT collection, context, value ->> 0 AS samples, value ->> 1 AS ranges,"
    " value ->> 2 AS path FROM texts, json_each(text) WHERE kind = 'callers';"

    "CREATE TEMP VIEW explanations AS SELECT collection, context, a.text, b.text AS options"
    " FROM texts b LEFT JOIN (SELECT * FROM texts WHERE kind IN ('triage', 'determinism evidence')) a"
    " USING (collection, context) WHERE b.kind IN ('triage options', 'determinism options');"

    // A finding is a line, the code around it, and an empty line.
    "CREATE TEMP VIEW findings AS WITH RECURSIVE split(collection, context, rank, rest) AS ("
    "  SELECT collection, context, 0, text FROM texts WHERE kind = 'findings' UNION ALL"
    "  SELECT collection, context, rank + 1, substr(rest, instr(rest, char(10, 10)) + 2) FROM split"
    "  WHERE instr(rest, char(10, 10)))"
    " SELECT collection, context, rank, substr(rest, 1, instr(rest, char(10)) - 1) AS text,"
    "  substr(substr(rest, 1, instr(rest, char(10, 10))), instr(rest, char(10)) + 1) AS excerpt"
    " FROM split WHERE instr(rest, char(10, 10));"

    "CREATE TEMP TABLE coverage(cause, meaning, checked, differing);"
    "CREATE TEMP TABLE renumberings(seed, renumbered, unchanged)";
