// Adds up reported metrics by name.
#include "diff/results/reported.h"

#include <math.h>

enum {
    STEPS_PER_UNIT = 1024,
};

bool reported_next(struct reader *reader, struct reported_metric *metric)
{
    if (!reader_left(reader))
        return false;
    metric->name = reader_sized_string(reader);
    reader_copy(reader, &metric->value, sizeof metric->value);
    return metric->name && !reader->failed;
}

// Adds the total where it is new. A JIT reports in one order, so the search starts at a guess.
static struct reported_total *reported_total(reported_totals *totals, const char *name, size_t guess,
                                             struct arena *arena)
{
    for (size_t i = 0, at = guess; i < totals->count; i++, at++) {
        at = at < totals->count ? at : 0;
        if (strcmp(totals->items[at].name, name) == 0)
            return &totals->items[at];
    }
    arena_push(arena, totals, (struct reported_total){.name = arena_string(arena, name)});
    return &totals->items[totals->count - 1];
}

// Whole steps of a power of two add up exactly, so workers and shards give one sum in any order.
static double in_whole_steps(double value)
{
    return fabs(value) < 0x1p52 ? (double)(int64_t)(value * STEPS_PER_UNIT + (value < 0 ? -0.5 : 0.5)) / STEPS_PER_UNIT
                                : 0;
}

void reported_add_row(reported_totals *totals, const struct row *row, struct arena *arena)
{
    for (enum side_index side = BASE; side < SIDES; side++) {
        const struct attachment *metrics = row_attachment(row, ATTACHMENT_METRICS(side));
        struct reader reader = metrics ? reader_of(metrics->bytes, metrics->size) : reader_of(NULL, 0);
        struct reported_metric metric;
        for (size_t i = 0; reported_next(&reader, &metric); i++)
            reported_total(totals, metric.name, i, arena)->sums[side] += in_whole_steps(metric.value);
    }
}

void reported_add_totals(reported_totals *totals, const reported_totals *more, struct arena *arena)
{
    for (size_t i = 0; i < more->count; i++) {
        struct reported_total *total = reported_total(totals, more->items[i].name, i, arena);
        for (enum side_index side = BASE; side < SIDES; side++)
            total->sums[side] += more->items[i].sums[side];
    }
}

int reported_by_name(const void *a, const void *b)
{
    return strcmp(((const struct reported_total *)a)->name, ((const struct reported_total *)b)->name);
}

void reported_drop_unmeasured(reported_totals *totals, size_t sides)
{
    bool reports[SIDES] = {[DIFF] = sides == 1};
    vector_each (total, totals)
        for (enum side_index side = BASE; side < SIDES; side++)
            reports[side] |= total->sums[side] != 0;
    size_t kept = 0;
    vector_each (total, totals) {
        size_t counted = (size_t)(total->sums[BASE] != 0) + (total->sums[DIFF] != 0);
        // A count can fall to 0, but no code has a score of 0.
        if (reports[BASE] && reports[DIFF] && counted >= (strcmp(total->name, "PerfScore") == 0 ? sides : 1))
            totals->items[kept++] = *total;
    }
    totals->count = kept;
}

void reported_drop_own(reported_totals *totals)
{
    size_t kept = 0;
    vector_each (total, totals) {
        bool own = false;
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            own |= strcmp(total->name, metric_name(metric)) == 0;
        if (!own)
            totals->items[kept++] = *total;
    }
    totals->count = kept;
}
