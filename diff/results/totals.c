// What follows from the totals and the description, without a look at the rows.
#include "diff/results/results.h"

#define OWN_NAME(name) #name,
#define OTHER_NAME(name, stored) stored,

const char *const tally_names[] = {TALLIES(OWN_NAME, OTHER_NAME) NULL};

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

uint64_t results_left_out(const struct results *results)
{
    uint64_t left_out = 0;
    vector_each (collection, &results->collections)
        left_out += collection->left_out;
    return left_out;
}

uint64_t results_not_tried(const struct results *results)
{
    struct totals totals = results_totals(results);
    uint64_t taken = 0;
    vector_each (collection, &results->collections)
        taken += collection->taken;
    return taken - totals_tried(&totals);
}

bool results_are_of(const struct results *results, const char *kind)
{
    return strcmp(results->kind, kind) == 0;
}

uint64_t results_measure(const struct results *results, const struct totals *totals, enum side_index side)
{
    return results_are_of(results, "tpdiff") ? totals->instructions[side] : totals->metrics[side][METRIC_CODE_BYTES];
}

const char *results_collection_name(const struct results *results, size_t collection)
{
    const char *path = results->collections.items[collection].path;
    size_t namesakes = 0;
    vector_each (other, &results->collections)
        namesakes += strcmp(file_name(other->path), file_name(path)) == 0;
    return namesakes > 1 ? path : file_name(path);
}

const char *results_command(struct results *results, const char *verb, const char *selection, size_t collection)
{
    struct buffer command = {0};
    buffer_text(&command, "replay");
    if (verb)
        buffer_printf(&command, " %s", verb);
    else if (!results_are_of(results, "replay") && !results_are_of(results, "asmdiffs"))
        quote_word(&command, results->kind);
    run_quote_options(&results->run, &command);
    buffer_printf(&command, "%s%s", !verb && results->run.checks_debug ? " -check-debug" : "", selection);
    for (size_t i = 0; i < results->collections.count; i++) {
        const char *path = results->collections.items[i].path;
        if (collection == i || collection == ALL_COLLECTIONS)
            quote_word(&command, *path == '-' ? arena_printf(&results->arena, "./%s", path) : path);
    }
    return arena_take(&results->arena, &command);
}

const char *arena_take(struct arena *arena, struct buffer *text)
{
    const char *copy = arena_string(arena, buffer_string(text));
    buffer_free(text);
    return copy;
}
