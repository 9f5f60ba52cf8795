// Where the samples of -profile fell.
#include "diff/results/outline.h"

static const char views[] =
    "CREATE VIEW hottest AS SELECT * FROM contexts WHERE samples ORDER BY samples DESC, id;"

    "CREATE VIEW callers AS SELECT collection, context, key AS rank, json_extract(value, '$[0]') AS samples, "
    "json_extract(value, '$[1]') AS ranges,"
    " json_extract(value, '$[2]') AS path FROM attached, json_each(text) WHERE kind = '" ATTACHMENT_CALLERS "'";

static void add_shares(struct outline *outline)
{
    const struct profile_counts *profile = &outline->results->run.profile;
    const struct totals *totals = &outline->totals;
    uint64_t all = profile->samples, map_lines = profile->map_lines,
             compared = totals->samples - totals->samples_not_compared;
    bool diffs = outline->results->has_diff_columns;
    const struct {
        const char *label;
        uint64_t count, whole;
        bool shown_at_zero;
    } lines[] = {
        {"Samples in compared contexts", compared, all, true},
        {"Samples in changed methods", totals->samples_in_diffs, all, diffs},
        {"Samples on changed instructions", totals->samples_on_changes, all, diffs},
        {"Samples in changed methods whose instruction heat is unknown", totals->samples_unmapped, all, false},
        {"Samples in contexts that were not compared", profile->attributed - MIN(profile->attributed, compared), all,
         false},
        {"Samples unattributed: outside the code of every context", all - MIN(profile->attributed, all), all, true},
        {"Samples guessed: other code lay at the address too", profile->guessed, all, false},
        {"Invalid ranges in branch stacks", profile->invalid_ranges, profile->ranges + profile->invalid_ranges,
         profile->ranges > 0},
        {"Perf map lines that match no context", map_lines - MIN(profile->matched_map_lines, map_lines), map_lines,
         map_lines > 0},
        {"Perf map lines that match several, and went to the first", profile->ambiguous_map_lines, map_lines, false},
    };
    struct arena *arena = outline->arena;
    struct section section = {"Profile", arena_printf(arena, "%s samples", format_count(arena, all)), .types = "nnt"};
    ADD_ROW(outline, &section, "Count", "%", "What");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (lines[i].count || lines[i].shown_at_zero)
            ADD_ROW(outline, &section, format_count(arena, lines[i].count),
                    format_share(arena, lines[i].count, lines[i].whole), lines[i].label);
    outline_table(outline, section);
    if (totals->differing)
        outline_remark(outline, "Of %s, %s are in changed methods and %s%s on changed instructions.", section.subtitle,
                       format_share(arena, totals->samples_in_diffs, all), totals->samples_unmapped ? "at least " : "",
                       format_share(arena, totals->samples_on_changes, all));
}

static void add(struct outline *outline)
{
    if (!outline->results->run.profile.samples)
        return;
    add_shares(outline);
    outline_list(
        outline,
        (struct section){"Hottest diffs", "samples, those on changed instructions, and bytes", "nnsxc", .open = true},
        10, 20,
        "SELECT samples AS Samples, coalesce(samples_on_changes, 'unknown') AS [On changed instructions],"
        " bytes AS Bytes, id AS Context, name AS Method FROM hottest WHERE status = 'diff'");
    outline_list(outline, (struct section){"Callers of hot diffs", .types = "nnxcc"}, 0, 20,
                 "SELECT callers.samples AS Samples, ranges AS [Executed ranges], id AS Context, name AS Method,"
                 " path AS [Called from] FROM callers JOIN contexts USING (collection, context)"
                 " ORDER BY 1 DESC, 2 DESC, id, rank");
    outline_list(outline, (struct section){"Hottest methods", "samples", .types = "nTxc"},
                 outline->results->has_diff_columns ? 0 : 10, 20,
                 "SELECT samples AS Samples, tier AS Tier, id AS Context, name AS Method FROM hottest");
    outline_json_list(outline, "hottest",
                      "SELECT collection, context, name, tier, reasons, samples, samples_on_changes FROM hottest");
}

const struct topic profile_topic = {views, add};
