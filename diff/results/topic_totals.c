// The counts of contexts, the JITs, and the totals by tier and by collection.
#include "diff/results/outline.h"

#include <inttypes.h>

static void add_counts(struct outline *outline)
{
    const struct results *results = outline->results;
    const struct totals *totals = &outline->totals;
    struct arena *arena = outline->arena;
    uint64_t taken = totals_tried(totals) + results_not_tried(results);
    bool two = results->has_diff_columns;
    if (outline->audience == FOR_TERMINAL)
        outline_remark(outline,
                       "%s %" PRIu64 ", %s %" PRIu64 ", missed %" PRIu64 ", failed %" PRIu64 ", skipped %" PRIu64,
                       two ? "Compared" : "Replayed", totals->compared, two ? "differing" : "matching the recording",
                       two ? totals->differing : totals->matching, totals->missed, totals->failed, totals->skipped);
    else
        outline_remark(outline, "Of %s contexts: compared %s, missed %s (%s), failed %s, skipped %s.",
                       format_count(arena, taken), format_count(arena, totals->compared),
                       format_count(arena, totals->missed), format_share(arena, totals->missed, taken),
                       format_count(arena, totals->failed), format_count(arena, totals->skipped));
    outline_count(outline, "INCOMPLETE", results_not_tried(results),
                  " contexts were not tried, because of -failureLimit");
    outline_count(outline, "Left out", results_left_out(results), " contexts of another release or target");
    outline_count(outline, "Not matching the recording", totals->not_matching - totals->mismatched,
                  ", as is usual with another JIT or other settings");
    outline_count(outline, "Not matching the recording", totals->mismatched,
                  ", though the JIT and its settings are the same");
    outline_count(outline, "Answers borrowed from other contexts", totals->borrowed_answers, "");
    outline_count(outline, "Answers made up", totals->made_up_answers, "");
    if (outline->audience == FOR_TERMINAL)
        outline_count(outline, "Base results known", totals->cached, ", from the recording or the cache");
}

static void add_sides(struct outline *outline)
{
    const struct run_description *run = &outline->results->run;
    struct section section = {"JITs", .types = "tccc", .open = true};
    ADD_ROW(outline, &section, "Side", "JIT", "Content hash", "Settings");
    for (enum side_index side = BASE; side < run->side_count; side++) {
        struct buffer settings = {0};
        vector_each (setting, &run->sides[side].settings)
            buffer_printf(&settings, "%s%s%s=%s", settings.size ? ", " : "", setting->forced ? "force " : "",
                          setting->name, setting->value);
        ADD_ROW(outline, &section, side_name(side), run->sides[side].jit,
                arena_printf(outline->arena, "%.12s", hash_text(run->sides[side].content).digits),
                arena_take(outline->arena, &settings));
    }
    outline_table(outline, section);
}

static const char *unit(const struct outline *outline)
{
    return results_are_of(outline->results, "tpdiff") ? "instructions" : "bytes";
}

static struct section start_table(struct outline *outline, const char *title, const char *first_heading)
{
    struct section section = {title, .types = outline->results->has_diff_columns ? "cnnNNNNnnn" : "cnnNNn"};
    if (outline->results->has_diff_columns)
        ADD_ROW(outline, &section, first_heading, "Compared", "Differing", "Smaller", "Larger", "Missed", "Failed",
                arena_printf(outline->arena, "Base %s", unit(outline)), "Change", "%");
    else
        ADD_ROW(outline, &section, first_heading, "Replayed", "Matching", "Missed", "Failed", "Code bytes");
    return section;
}

// Returns the row in a few words.
static const char *add_slice(struct outline *outline, struct section *section, const char *name, struct slice slice)
{
    struct arena *arena = outline->arena;
    struct totals totals = slice_totals(outline->results, slice);
    uint64_t base = results_measure(outline->results, &totals, BASE),
             diff = results_measure(outline->results, &totals, DIFF);
    const char *compared = format_count(arena, totals.compared), *missed = format_count(arena, totals.missed),
               *failed = format_count(arena, totals.failed), *change = format_change(arena, (int64_t)(diff - base));
    if (!outline->results->has_diff_columns) {
        ADD_ROW(outline, section, name, compared, format_count(arena, totals.matching), missed, failed,
                format_count(arena, base));
        return arena_printf(arena, "%s replayed", compared);
    }
    ADD_ROW(outline, section, name, compared, format_count(arena, totals.differing),
            format_count(arena, totals.improved), format_count(arena, totals.regressed), missed, failed,
            format_count(arena, base), change, format_growth(arena, (double)base, (double)diff));
    return totals.compared ? arena_printf(arena, "%s %s", change, unit(outline)) : "nothing compared";
}

static void add_collections(struct outline *outline, struct section *section, enum tiers tiers)
{
    size_t count = outline->results->collections.count;
    for (size_t i = 0; count > 1 && i < count; i++)
        add_slice(outline, section, outline_collection(outline, i), (struct slice){i, 1, tiers});
}

// The terminal has one table, with a row for each group of tiers. A report has a table for each.
static void add_totals(struct outline *outline)
{
    static const struct {
        const char *name;
        enum tiers tiers;
    } groups[] = {{"Overall", ALL_TIERS}, {"MinOpts", MIN_OPTS_TIERS}, {"FullOpts", FULL_OPTS_TIERS}};
    size_t count = outline->results->collections.count;
    struct section terminal = start_table(outline, "", "");
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        struct slice slice = {0, count, groups[i].tiers};
        if (outline->audience == FOR_REPORT) {
            struct section section = start_table(outline, groups[i].name, "Collection");
            section.subtitle =
                add_slice(outline, &section, count > 1 ? "(all)" : outline_collection(outline, 0), slice);
            add_collections(outline, &section, slice.tiers);
            outline_table(outline, section);
        } else if (slice_totals(outline->results, slice).compared) {
            add_slice(outline, &terminal, groups[i].name, slice);
        }
    }
    if (outline->audience == FOR_TERMINAL && outline->totals.compared) {
        add_collections(outline, &terminal, ALL_TIERS);
        outline_table(outline, terminal);
    }
}

static void add(struct outline *outline)
{
    add_counts(outline);
    if (outline->audience == FOR_REPORT)
        add_sides(outline);
    add_totals(outline);
}

const struct topic totals_topic = {NULL, add};
