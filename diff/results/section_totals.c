// The counts of contexts, the JITs, and the totals by tier and by collection.
#include "diff/results/sections.h"

#include <inttypes.h>

static void add_counts(struct sections *sections)
{
    const struct results *results = sections->results;
    const struct totals *totals = &sections->totals;
    struct arena *arena = sections->arena;
    bool two = results->has_diff_columns;
    if (sections->audience == FOR_TERMINAL)
        ADD_REMARK(sections, "%s %" PRIu64 ", %s %" PRIu64 ", missed %" PRIu64 ", failed %" PRIu64 ", skipped %" PRIu64,
                   two ? "Compared" : "Replayed", totals->compared, two ? "differing" : "matching the recording",
                   two ? totals->differing : totals->matching, totals->missed, totals->failed, totals->skipped);
    else
        ADD_REMARK(sections, "Of %s contexts: compared %s, missed %s (%s), failed %s, skipped %s.",
                   format_count(arena, totals->taken), format_count(arena, totals->compared),
                   format_count(arena, totals->missed), format_share(arena, totals->missed, totals->taken),
                   format_count(arena, totals->failed), format_count(arena, totals->skipped));
    if (results->run.shards > 1 && sections->audience == FOR_TERMINAL)
        ADD_REMARK(sections, "This is only shard %" PRIu64 "/%" PRIu64 "; `replay report` merges the -results of all.",
                   results->run.shard, results->run.shards);
    const struct {
        const char *label;
        uint64_t count;
        const char *rest;
    } counts[] = {
        {"INCOMPLETE", totals->not_tried, " contexts were not tried, because of -failureLimit"},
        {"Left out", totals->left_out, " contexts of another release or target"},
        {"Not matching the recording", totals->not_matching - totals->mismatched,
         ", as is usual with another JIT or other settings"},
        {"Not matching the recording", totals->mismatched, ", though the JIT and its settings are the same"},
        {"Base results known", sections->audience == FOR_TERMINAL ? totals->cached : 0,
         ", from the recording or the cache"},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].count)
            ADD_REMARK(sections, "%s: %" PRIu64 "%s.", counts[i].label, counts[i].count, counts[i].rest);
    if (totals->borrowed_answers || totals->made_up_answers)
        ADD_REMARK(sections, "Answers borrowed %" PRIu64 ", made up %" PRIu64 ".", totals->borrowed_answers,
                   totals->made_up_answers);
}

static void add_sides(struct sections *sections)
{
    const struct run_description *run = &sections->results->run;
    struct section section = {"JITs", .types = "tccc", .open = true};
    ADD_ROW(sections, &section, "Side", "JIT", "Content hash", "Settings");
    for (enum side_index side = BASE; side < run->side_count; side++) {
        struct buffer settings = {0};
        vector_each (setting, &run->sides[side].settings)
            buffer_printf(&settings, "%s%s%s=%s", settings.size ? ", " : "", setting->forced ? "force " : "",
                          setting->name, setting->value);
        ADD_ROW(sections, &section, side_name(side), run->sides[side].jit,
                arena_printf(sections->arena, "%.12s", hash_text(run->sides[side].content).digits),
                arena_take(sections->arena, &settings));
    }
    sections_add(sections, section);
}

static const char *unit(const struct sections *sections)
{
    return results_are_of(sections->results, "tpdiff") ? "instructions" : "bytes";
}

static struct section start_table(struct sections *sections, const char *title, const char *first_heading)
{
    struct section section = {title, .types = sections->results->has_diff_columns ? "cnnNNNNnnn" : "cnnNNn"};
    if (sections->results->has_diff_columns)
        ADD_ROW(sections, &section, first_heading, "Compared", "Differing", "Smaller", "Larger", "Missed", "Failed",
                arena_printf(sections->arena, "Base %s", unit(sections)), "Change", "%");
    else
        ADD_ROW(sections, &section, first_heading, "Replayed", "Matching", "Missed", "Failed", "Code bytes");
    return section;
}

// Adds the slice's row, and returns a few words on it for a subtitle.
static const char *add_slice(struct sections *sections, struct section *section, const char *name, struct slice slice)
{
    struct arena *arena = sections->arena;
    struct totals totals = slice_totals(sections->results, slice);
    uint64_t base = results_measure(sections->results, &totals, BASE),
             diff = results_measure(sections->results, &totals, DIFF);
    const char *compared = format_count(arena, totals.compared), *missed = format_count(arena, totals.missed),
               *failed = format_count(arena, totals.failed), *change = format_change(arena, (int64_t)(diff - base));
    if (!sections->results->has_diff_columns) {
        ADD_ROW(sections, section, name, compared, format_count(arena, totals.matching), missed, failed,
                format_count(arena, base));
        return arena_printf(arena, "%s replayed", compared);
    }
    ADD_ROW(sections, section, name, compared, format_count(arena, totals.differing),
            format_count(arena, totals.improved), format_count(arena, totals.regressed), missed, failed,
            format_count(arena, base), change, format_growth(arena, (double)base, (double)diff));
    return totals.compared ? arena_printf(arena, "%s %s", change, unit(sections)) : "nothing compared";
}

static void add_collections(struct sections *sections, struct section *section, enum tiers tiers)
{
    size_t count = sections->results->collections.count;
    for (size_t i = 0; count > 1 && i < count; i++)
        add_slice(sections, section, sections_name_collection(sections, i), (struct slice){i, 1, tiers});
}

// The terminal has one table, with a row for each group of tiers. A report has a table for each.
static void add_totals(struct sections *sections)
{
    static const struct {
        const char *name;
        enum tiers tiers;
    } groups[] = {{"Overall", ALL_TIERS}, {"MinOpts", MIN_OPTS_TIERS}, {"FullOpts", FULL_OPTS_TIERS}};
    size_t count = sections->results->collections.count;
    struct section terminal = start_table(sections, "", "");
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        struct slice slice = {0, count, groups[i].tiers};
        if (sections->audience == FOR_REPORT) {
            struct section section = start_table(sections, groups[i].name, "Collection");
            section.subtitle =
                add_slice(sections, &section, count > 1 ? "(all)" : sections_name_collection(sections, 0), slice);
            add_collections(sections, &section, slice.tiers);
            sections_add(sections, section);
        } else if (slice_totals(sections->results, slice).compared) {
            add_slice(sections, &terminal, groups[i].name, slice);
        }
    }
    if (sections->audience == FOR_TERMINAL && sections->totals.compared) {
        add_collections(sections, &terminal, ALL_TIERS);
        sections_add(sections, terminal);
    }
}

static void add_sections(struct sections *sections)
{
    add_counts(sections);
    if (sections->audience == FOR_REPORT)
        add_sides(sections);
    add_totals(sections);
}

const struct section_source totals_sections = {.add_sections = add_sections};
