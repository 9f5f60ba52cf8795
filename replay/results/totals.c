// What follows from the totals and the description, without a look at the rows.
#include "replay/results/results.h"
#include "support/escape.h"

void totals_add(struct totals *sum, const struct totals *more)
{
    union totals_view view = {*sum}, added = {*more};
    for (size_t i = 0; i < COUNT_OF(view.numbers); i++)
        view.numbers[i] += added.numbers[i];
    *sum = view.totals;
}

uint64_t totals_tried(const struct totals *totals)
{
    return totals->compared + totals->missed + totals->failed + totals->skipped;
}

static bool slice_has(struct slice slice, unsigned min_opts)
{
    return slice.tiers == ALL_TIERS || slice.tiers == min_opts;
}

struct totals slice_totals(const struct results *results, struct slice slice)
{
    struct totals sum = {0};
    for (size_t i = slice.first; i < slice.first + slice.count; i++)
        for (unsigned min_opts = 0; min_opts < ALL_TIERS; min_opts++)
            if (slice_has(slice, min_opts))
                totals_add(&sum, &results->collections.items[i].totals[min_opts]);
    return sum;
}

reported_totals slice_reported(struct results *results, struct slice slice)
{
    reported_totals sum = {0};
    for (size_t i = slice.first; i < slice.first + slice.count; i++)
        for (unsigned min_opts = 0; min_opts < ALL_TIERS; min_opts++)
            if (slice_has(slice, min_opts))
                reported_add_totals(&sum, &results->collections.items[i].reported[min_opts], &results->arena);
    if (sum.count)
        qsort(sum.items, sum.count, sizeof *sum.items, reported_by_name);
    return sum;
}

struct totals results_totals(const struct results *results)
{
    return slice_totals(results, (struct slice){0, results->collections.count, ALL_TIERS});
}

reported_totals results_reported(struct results *results)
{
    return slice_reported(results, (struct slice){0, results->collections.count, ALL_TIERS});
}

uint64_t results_unfit(const struct results *results)
{
    uint64_t unfit = 0;
    vector_each (collection, &results->collections)
        unfit += collection->unfit;
    return unfit;
}

uint64_t results_not_tried(const struct results *results)
{
    struct totals totals = results_totals(results);
    uint64_t taken = 0;
    vector_each (collection, &results->collections)
        taken += collection->taken;
    return taken - totals_tried(&totals);
}

bool results_count_instructions(const struct results *results)
{
    return strcmp(results->kind, "tpdiff") == 0;
}

const char *results_collection_name(const struct results *results, size_t collection)
{
    const char *path = results->collections.items[collection].path;
    size_t namesakes = 0;
    vector_each (other, &results->collections)
        namesakes += strcmp(file_name(other->path), file_name(path)) == 0;
    return namesakes > 1 ? path : file_name(path);
}

void results_quote_start(const struct results *results, struct buffer *out)
{
    bool has_verb = strcmp(results->kind, "replay") != 0 && strcmp(results->kind, "asmdiffs") != 0;
    buffer_text(out, has_verb ? "replay " : "replay");
    if (has_verb)
        escape_shell(out, results->kind);
    run_quote_options(&results->run, out);
    buffer_text(out, results->run.checks_debug ? " -check-debug" : "");
}

void results_repro(const struct results *results, uint32_t collection, uint32_t context, struct buffer *out)
{
    const char *path = results->collections.items[collection].path;
    results_quote_start(results, out);
    if (context)
        buffer_printf(out, " -c %u", context);
    buffer_text(out, *path == '-' ? " ./" : " ");
    escape_shell(out, path);
}

bool results_miss_too_often(const struct results *results)
{
    struct totals totals = results_totals(results);
    double limit = results->run.miss_limit;
    return limit >= 0 && 100 * (double)totals.missed > limit * (double)totals_tried(&totals);
}

int results_exit_code(const struct results *results)
{
    struct totals totals = results_totals(results);
    if (totals.failed || totals.broken || results_miss_too_often(results) || results_not_tried(results) ||
        (results->run.checks_debug && totals.invalid_debug_ranges))
        return EXIT_FAILED;
    if (totals.differing && !results_count_instructions(results))
        return EXIT_DIFFS;
    return totals.missed ? EXIT_MISSES : EXIT_CLEAN;
}
