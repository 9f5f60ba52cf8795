// Adds up JIT metrics by name.
#include "diff/results/totals.h"

#include <math.h>

enum {
    STEPS_PER_UNIT = 1024,
};

bool jit_metrics_next(struct reader *reader, struct reported_metric *metric)
{
    if (!reader_left(reader))
        return false;
    metric->name = reader_sized_string(reader);
    reader_copy(reader, &metric->value, sizeof metric->value);
    return metric->name && !reader->failed;
}

struct reader jit_metrics_without_zeroes(struct reader metrics, struct arena *arena)
{
    uint8_t *kept = arena_new(arena, uint8_t, reader_left(&metrics));
    struct reported_metric metric;
    size_t size = 0;
    for (const uint8_t *start = metrics.next; jit_metrics_next(&metrics, &metric); start = metrics.next) {
        size_t length = metric.value != 0 ? (size_t)(metrics.next - start) : 0;
        copy_bytes(kept + size, start, length);
        size += length;
    }
    return reader_of(kept, size);
}

// Adds the total where it is new. A JIT reports in one order, so the search starts at a guess.
static struct metric_total *total_named(metric_totals *totals, const char *name, size_t guess, struct arena *arena)
{
    for (size_t i = 0, at = guess; i < totals->count; i++, at++) {
        at = at < totals->count ? at : 0;
        if (strcmp(totals->items[at].name, name) == 0)
            return &totals->items[at];
    }
    arena_push(arena, totals, (struct metric_total){.name = arena_string(arena, name)});
    return &totals->items[totals->count - 1];
}

// Rounds to a multiple of 1/1024. Such doubles add up exactly, so workers and shards give one sum in any order.
static double in_whole_steps(double value)
{
    return fabs(value) < 0x1p52 ? (double)(int64_t)(value * STEPS_PER_UNIT + (value < 0 ? -0.5 : 0.5)) / STEPS_PER_UNIT
                                : 0;
}

void jit_metrics_add(metric_totals *totals, enum side_index side, struct reader metrics, struct arena *arena)
{
    struct reported_metric metric;
    for (size_t i = 0; jit_metrics_next(&metrics, &metric); i++)
        total_named(totals, metric.name, i, arena)->sums[side] += in_whole_steps(metric.value);
}

void jit_metrics_add_totals(metric_totals *totals, const metric_totals *more, struct arena *arena)
{
    for (size_t i = 0; i < more->count; i++) {
        struct metric_total *total = total_named(totals, more->items[i].name, i, arena);
        for (enum side_index side = BASE; side < SIDES; side++)
            total->sums[side] += more->items[i].sums[side];
    }
}

int metric_total_by_name(const void *a, const void *b)
{
    return strcmp(((const struct metric_total *)a)->name, ((const struct metric_total *)b)->name);
}

void jit_metrics_drop_unmeasured(metric_totals *totals, size_t sides)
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

void jit_metrics_drop_own(metric_totals *totals)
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
