// Words the verdict: failures, then what was not compared, then what the comparison showed, then the cure.
#include "diff/results/sections.h"

static const char *count(struct results *results, uint64_t number)
{
    return format_count(&results->arena, number);
}

static const char *contexts(struct results *results, uint64_t number)
{
    return arena_printf(&results->arena, "%s context%s", count(results, number), number == 1 ? "" : "s");
}

static void add_failed_sides(struct buffer *line, struct results *results, const struct totals *totals)
{
    uint64_t only_base = totals->failed - totals->failed_in_diff, only_diff = totals->failed - totals->failed_in_base;
    const struct {
        uint64_t count;
        const char *where;
    } sides[] = {{only_diff, "the diff side"},
                 {only_base, "the base side"},
                 {totals->failed - only_base - only_diff, "both sides"}};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (sides[i].count == totals->failed)
            buffer_printf(line, ", on %s", sides[i].where);
        else if (sides[i].count)
            buffer_printf(line, ", %s on %s", count(results, sides[i].count), sides[i].where);
    }
}

static bool misses_too_often(const struct run_description *run, const struct totals *totals)
{
    return run->miss_limit >= 0 && 100 * (double)totals->missed > run->miss_limit * (double)totals_tried(totals);
}

static void add_failures(struct buffer *line, struct results *results, const struct totals *totals)
{
    const struct run_description *run = &results->run;
    if (totals->failed) {
        buffer_printf(line, " Failed: %s of %s", count(results, totals->failed),
                      contexts(results, totals_tried(totals)));
        if (run->side_count == SIDES)
            add_failed_sides(line, results, totals);
        buffer_byte(line, '.');
    }
    if (totals->mismatched)
        buffer_printf(line, " Failed: the recording JIT did not repeat its output in %s.",
                      contexts(results, totals->mismatched));
    if (run->checks_debug && totals->invalid_debug_ranges)
        buffer_printf(line, " Failed: invalid debug ranges, %s in all.", count(results, totals->invalid_debug_ranges));
    if (misses_too_often(run, totals))
        buffer_printf(line, " Failed: more contexts missed than the -miss-limit of %g%%.", run->miss_limit);
}

static const char *inconclusive_share(struct results *results)
{
    struct totals optimized = slice_totals(results, (struct slice){0, results->collections.count, FULL_OPTS_TIERS});
    if (!optimized.inconclusive_bytes)
        return optimized.of_unknown_size ? "an unknown share" : "none";
    bool is_all = optimized.inconclusive_bytes == optimized.tried_bytes;
    return arena_printf(&results->arena, "%s%s", optimized.of_unknown_size && !is_all ? "at least " : "",
                        format_share(&results->arena, optimized.inconclusive_bytes, optimized.tried_bytes));
}

static void add_gaps(struct buffer *line, struct results *results, const struct totals *totals)
{
    if (!totals->compared)
        buffer_text(line, " Nothing was compared.");
    if (totals->missed || totals->skipped)
        buffer_printf(line, " Inconclusive: %s of %s %s, with %s of the optimized code bytes.",
                      count(results, totals->missed + totals->skipped), contexts(results, totals_tried(totals)),
                      !totals->skipped ? "missed"
                      : totals->missed ? "missed or skipped"
                                       : "skipped",
                      inconclusive_share(results));
    if (totals->not_tried)
        buffer_printf(line, " Incomplete: -failureLimit left %s untried.", contexts(results, totals->not_tried));
    if (results->run.shards > 1)
        buffer_printf(line, " Incomplete: this is only shard %s of %s.", count(results, results->run.shard),
                      count(results, results->run.shards));
    if (totals->left_out)
        buffer_printf(line, " Incomplete: left out %s of another release or target.",
                      contexts(results, totals->left_out));
}

static void add_comparison(struct buffer *line, struct results *results, const struct totals *totals)
{
    bool is_whole = !line->size && totals->without_code < totals->compared;
    const char *compared = arena_printf(&results->arena, "%s %s contexts", count(results, totals->compared),
                                        results->has_diff_columns ? "compared" : "replayed");
    uint64_t base = results_measure(results, totals, BASE), diff = results_measure(results, totals, DIFF);
    const char *growth = format_growth(&results->arena, (double)base, (double)diff);
    if (results_are_of(results, "tpdiff"))
        buffer_printf(line, " Instructions executed in the JIT for %s: %s", compared, *growth ? growth : "not counted");
    else if (!results->has_diff_columns)
        buffer_printf(line, " %s of %s match the recording", count(results, totals->matching), compared);
    else if (!totals->differing)
        buffer_printf(line, is_whole ? " No diffs in %s" : " 0 of %s differ", compared);
    else if (results_are_of(results, "determinism"))
        buffer_printf(line, " %s of %s are not deterministic", count(results, totals->differing), compared);
    else
        buffer_printf(line, " %s of %s differ: %s bytes of code%s", count(results, totals->differing), compared,
                      format_change(&results->arena, (int64_t)(diff - base)),
                      base == diff || !*growth ? "" : arena_printf(&results->arena, " (%s)", growth));
    uint64_t unchecked = results->has_diff_columns ? 0 : totals->compared - totals->matching - totals->not_matching;
    if (unchecked)
        buffer_printf(line, "; %s could not be checked, as the recording is too old or has no result",
                      count(results, unchecked));
    if (totals->without_code)
        buffer_printf(line, "; %s made no code", count(results, totals->without_code));
    if (totals->rejected)
        buffer_printf(line, " (the JIT rejected %s)", count(results, totals->rejected));
    buffer_byte(line, '.');
}

// What a new recording would need so that nothing misses.
struct needs {
    bool extra_compile[SIDES];
    // No extra compile helps with the other two. None follows a compile that made no code, and the runtime lays
    // Vector<T> out when it starts.
    bool other_runtime, narrow_vectors;
};

static struct needs needs_of(struct results *results)
{
    struct needs needs = {0};
    if (!results_totals(results).missed)
        return needs;
    sqlite3_stmt *row = database_prepare(
        &results->database,
        "SELECT max(base_result = 'Miss' AND usual), max(diff_result = 'Miss' AND usual),"
        " max(miss_kind = 'no recorded code'), max(miss_kind = 'vector width')"
        " FROM (SELECT *, miss_kind IN ('unrecorded', 'unusable') AS usual FROM rows WHERE result = 'Miss')");
    while (query_next(&results->database, row))
        fields_load(row,
                    FIELDS(FIELD("base", needs.extra_compile[BASE]), FIELD("diff", needs.extra_compile[DIFF]),
                           FIELD("runtime", needs.other_runtime), FIELD("vectors", needs.narrow_vectors)),
                    &results->arena);
    needs.extra_compile[DIFF] &= results->run.side_count == SIDES;
    return needs;
}

static void add_cures(struct buffer *line, struct results *results, const struct totals *totals)
{
    struct needs needs = needs_of(results);
    bool base = needs.extra_compile[BASE], diff = needs.extra_compile[DIFF];
    if (base || diff)
        buffer_printf(line, " Cure: record again, and name %s in -with.",
                      results->run.side_count == 1 ? "this JIT"
                      : base && diff               ? "both sides"
                      : base                       ? "the base side"
                                                   : "the diff side");
    if (needs.other_runtime)
        buffer_text(line, " Cure: where the recorded compile made no code, record on a runtime that has the "
                          "JIT that missed, with its settings.");
    if (needs.narrow_vectors)
        buffer_text(line, " Cure: record again with DOTNET_MaxVectorTBitWidth=128.");
    if (totals->skipped)
        buffer_text(line, " Cure: use a JIT and AltJit settings that take the skipped methods.");
}

const char *results_verdict(struct results *results)
{
    struct totals totals = results_totals(results);
    struct buffer line = {0}; // Each sentence has a space before it.
    add_failures(&line, results, &totals);
    add_gaps(&line, results, &totals);
    if (totals.compared)
        add_comparison(&line, results, &totals);
    add_cures(&line, results, &totals);
    return arena_take(&results->arena, &line) + 1;
}

// The results do not say which JIT recorded, so the side's is always named.
static void quote_with_option(const struct side_description *side, struct buffer *out)
{
    LOCAL_BUFFER(value);
    buffer_text(&value, side->jit);
    vector_each (setting, &side->settings)
        buffer_printf(&value, ",%s=%s", setting->name, setting->value);
    buffer_text(out, " -with");
    quote_word(out, buffer_string(&value));
}

const char *results_cure(struct results *results)
{
    struct needs needs = needs_of(results);
    struct buffer text = {0};
    for (enum side_index side = BASE; side < SIDES; side++)
        if (needs.extra_compile[side])
            quote_with_option(&results->run.sides[side], &text);
    const char *with = arena_take(&results->arena, &text),
               *width = needs.narrow_vectors ? "DOTNET_MaxVectorTBitWidth=128 " : "";
    return *with || *width ? arena_printf(&results->arena, "%sreplay record -o new.db%s -- COMMAND", width, with)
                           : NULL;
}

enum exit_code results_exit_code(const struct results *results)
{
    struct totals totals = results_totals(results);
    if (totals.failed || totals.mismatched || misses_too_often(&results->run, &totals) || totals.not_tried ||
        (results->run.checks_debug && totals.invalid_debug_ranges))
        return EXIT_FAILED;
    if (totals.differing && !results_are_of(results, "tpdiff"))
        return EXIT_DIFFS;
    return totals.missed || totals.skipped ? EXIT_MISSES : EXIT_CLEAN;
}
