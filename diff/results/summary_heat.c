// Says where the samples of a profile fell.
#include "diff/results/summary_heat.h"

#include "diff/results/summary.h"

#include <inttypes.h>

size_t heat_lines(const struct results *results, struct heat_line lines[HEAT_LINES])
{
    const struct profile_counts *profile = &results->run.profile;
    struct totals totals = results_totals(results);
    uint64_t all = profile->samples, map_lines = profile->map_lines, attributed = MIN(profile->attributed, all);
    bool diffs = results->has_diff_columns;
    const struct {
        struct heat_line line;
        bool shown_at_zero;
    } known[HEAT_LINES] = {
        {{"Samples in compared contexts", totals.samples - totals.samples_not_compared, all}, true},
        {{"Samples in changed methods", totals.samples_in_diffs, all}, diffs},
        {{"Samples on changed instructions", totals.samples_on_changes, all}, diffs},
        {{"Samples in changed methods whose instruction heat is unknown", totals.samples_unmapped, all}, false},
        {{"Samples in contexts that were not compared",
          profile->attributed - MIN(profile->attributed, totals.samples - totals.samples_not_compared), all},
         false},
        {{"Samples unattributed: outside the code of every context", all - attributed, all}, true},
        {{"Samples guessed: other code lay at the address too", profile->guessed, all}, false},
        {{"Invalid ranges in branch stacks", profile->invalid_ranges, profile->ranges + profile->invalid_ranges},
         profile->ranges > 0},
        {{"Perf map lines that match no context", map_lines - MIN(profile->matched_map_lines, map_lines), map_lines},
         map_lines > 0},
        {{"Perf map lines that match several, and went to the first", profile->ambiguous_map_lines, map_lines}, false},
    };
    size_t count = 0;
    for (size_t i = 0; all && i < HEAT_LINES; i++)
        if (known[i].line.count || known[i].shown_at_zero)
            lines[count++] = known[i].line;
    return count;
}

void summarize_heat(struct results *results, struct buffer *out)
{
    uint64_t all = results->run.profile.samples;
    if (!all)
        return;
    struct heat_line lines[HEAT_LINES];
    size_t count = heat_lines(results, lines);
    buffer_printf(out, "\nProfile of %" PRIu64 " samples\n", all);
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "  %9" PRIu64 " %6.2f%%  %s\n", lines[i].count,
                      100 * (double)lines[i].count / (double)lines[i].whole, lines[i].label);
    if (results->has_diff_columns)
        summary_methods(results, "\nHottest diffs, with their samples, those on changed instructions, and bytes\n",
                        "SELECT printf('%9d %9s %+6d  %s', samples, coalesce(samples_on_changes, 'unknown'),"
                        " iif(reasons = 'outcome', 0, diff_ActualCodeBytes - base_ActualCodeBytes),"
                        " place(collection, context)), name FROM rows WHERE samples AND reasons != ''" HOTTEST " 10",
                        out);
    else
        summary_methods(results, "\nHottest methods, with their samples\n",
                        "SELECT printf('%9d  %s', samples, place(collection, context)), name FROM rows"
                        " WHERE samples" HOTTEST " 10",
                        out);
}
