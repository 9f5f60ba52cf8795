// The summary's part on misses.
#include "replay/results/summary.h"

void summarize_misses(struct results *results, struct buffer *out)
{
    summary_rows(results, "\nMisses\n",
                 "SELECT printf('#%d  %s: %s', context, name, failure) FROM rows"
                 " WHERE result = 'Miss' ORDER BY collection, context LIMIT 10",
                 out);
}
