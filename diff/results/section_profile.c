// Where the samples of -profile fell.
#include "diff/results/sections.h"

enum {
    PATHS_KEPT = 5,
    CALLERS_IN_PATH = 3,
};

// A method's call paths are stored from the hottest.
static const char tables[] = "CREATE TABLE callers(collection, context, samples, ranges, path)";

static const char views[] = "CREATE INDEX callers_by_row ON callers(collection, context);"
                            "CREATE VIEW hottest AS SELECT * FROM contexts WHERE samples ORDER BY samples DESC, id;"
                            "CREATE VIEW hottest_callers AS SELECT id, name, callers.* FROM callers CROSS JOIN "
                            "contexts USING (collection, context)"
                            " ORDER BY callers.samples DESC, ranges DESC, id, callers.rowid";

void row_add_callers(struct row *row, const struct profile *profile, uint64_t method, struct address_namer namer,
                     struct arena *arena)
{
    struct call_path paths[PATHS_KEPT];
    size_t count = profile_call_paths(profile, method, CALLERS_IN_PATH, paths, PATHS_KEPT);
    for (const struct call_path *path = paths; path < paths + count; path++) {
        const char *names = "";
        for (size_t i = 0; i < path->depth; i++) {
            const char *name = namer.name_of(namer.state, path->callers[i]);
            names = arena_printf(arena, "%s%s%.*s", names, i ? " <- " : "", (int)strcspn(name, "("), name);
        }
        if (path->depth)
            row_add_record(row, "callers",
                           FIELDS(ROW_KEY(row), NUMBER("samples", path->weight.samples),
                                  NUMBER("ranges", path->weight.ranges), TEXT("path", names)),
                           arena);
    }
}

static void add_shares(struct sections *sections)
{
    const struct profile_counts *profile = &sections->results->run.profile;
    const struct totals *totals = &sections->totals;
    uint64_t all = profile->samples, map_lines = profile->map_lines,
             compared = totals->samples - totals->samples_not_compared;
    bool diffs = sections->results->has_diff_columns;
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
    struct arena *arena = sections->arena;
    struct section section = {"Profile", arena_printf(arena, "%s samples", format_count(arena, all)), .types = "nnt"};
    ADD_ROW(sections, &section, "Count", "%", "What");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (lines[i].count || lines[i].shown_at_zero)
            ADD_ROW(sections, &section, format_count(arena, lines[i].count),
                    format_share(arena, lines[i].count, lines[i].whole), lines[i].label);
    sections_add(sections, section);
    if (totals->differing)
        ADD_REMARK(sections, "Of %s, %s are in changed methods and %s%s on changed instructions.", section.subtitle,
                   format_share(arena, totals->samples_in_diffs, all), totals->samples_unmapped ? "at least " : "",
                   format_share(arena, totals->samples_on_changes, all));
}

static void add_sections(struct sections *sections)
{
    if (!sections->results->run.profile.samples)
        return;
    add_shares(sections);
    sections_add_list(
        sections,
        (struct section){"Hottest diffs", "samples, those on changed instructions, and bytes", "nnsxc", .open = true},
        10, 20,
        "SELECT samples AS Samples, coalesce(samples_on_changes, 'unknown') AS [On changed instructions],"
        " bytes AS Bytes, id AS Context, name AS Method FROM hottest WHERE status = 'diff'");
    sections_add_list(sections, (struct section){"Callers of hot diffs", .types = "nnxcc"}, 0, 20,
                      "SELECT samples AS Samples, ranges AS [Executed ranges], id AS Context, name AS Method,"
                      " path AS [Called from] FROM hottest_callers");
    sections_add_context_detail(sections, "Called from",
                                "SELECT printf('  %,d samples%s: %s', samples,"
                                " iif(ranges, printf(', %,d executed ranges', ranges), ''), path) FROM callers"
                                " WHERE collection = ?1 AND context = ?2");
    sections_add_list(sections, (struct section){"Hottest methods", "samples", .types = "nTxc"},
                      sections->results->has_diff_columns ? 0 : 10, 20,
                      "SELECT samples AS Samples, tier AS Tier, id AS Context, name AS Method FROM hottest");
}

const struct section_source profile_sections = {tables, views, add_sections};
