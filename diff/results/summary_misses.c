// The summary's part on misses: which questions, about which callees, and how to record their answers.
#include "diff/results/summary.h"

#include "diff/results/verdict.h"
#include "support/escape.h"

#define FIRST_PLACE "place(min(collection << 32 | context) >> 32, min(collection << 32 | context) & 0xffffffff)"

// A missed question is its query's name, its arguments in brackets, and perhaps a remark.
static const char by_query[] = "SELECT printf('%6d  %s, such as %s', count(*), query, " FIRST_PLACE ") FROM"
                               " (SELECT collection, context, substr(failure, 1, instr(failure, '(') - 1) ||"
                               "  iif(failure LIKE '%)', '', ' (' || iif(failure LIKE '%): Vector<T> %', 'the width of "
                               "Vector<T>', 'unusable') || ')')"
                               "  AS query FROM rows WHERE result = 'Miss')"
                               " GROUP BY query ORDER BY count(*) DESC, query LIMIT 5";

static const char by_callee[] =
    "SELECT printf('%6d  %s', count(*), iif(length(callee) > 90, '...' || substr(callee, -87), callee)) FROM"
    " (SELECT CAST(data AS TEXT) AS callee FROM attachments JOIN rows USING (collection, context)"
    "  WHERE kind = 'miss callee' AND result = 'Miss')"
    " GROUP BY callee ORDER BY count(*) DESC, callee LIMIT 5";

void summarize_misses(struct results *results, struct buffer *out)
{
    summary_rows(results, "\nMisses by query\n", by_query, out);
    summary_rows(results, "\nMisses by callee\n", by_callee, out);
    const char *cure = results_cure(results);
    if (cure) {
        buffer_text(out, "\nTo get those answers, record the program again:\n  ");
        escape_line(out, cure);
        buffer_byte(out, '\n');
    }
    summary_rows(results, "\nContexts without code\n",
                 "SELECT printf('%6d  %s, such as %s', count(*), no_code, " FIRST_PLACE ") FROM rows"
                 " WHERE no_code IS NOT NULL GROUP BY no_code",
                 out);
}
