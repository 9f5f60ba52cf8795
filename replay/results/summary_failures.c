// The summary's part on failures.
#include "replay/results/summary.h"

void summarize_failures(struct results *results, struct buffer *out)
{
    summary_rows(results, "\nFailures\n",
                 "SELECT printf('#%d  %s: %s', context, name, failure) FROM rows"
                 " WHERE failure IS NOT NULL AND result != 'Miss' ORDER BY collection, context LIMIT 10",
                 out);
}
