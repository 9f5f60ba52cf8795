// A histogram is a hash table while it counts, and an array of prefix sums afterwards.
#include "diff/profile/histogram.h"

#include "support/search.h"

void histogram_add(struct histogram *histogram, uint64_t key)
{
    map_put(&histogram->counts, key, map_get(&histogram->counts, key) + 1);
}

static int by_key(const void *left, const void *right)
{
    const struct map_cell *a = left, *b = right;
    return compare_numbers(a->key, b->key);
}

void histogram_close(struct histogram *histogram)
{
    for (size_t i = 0; i < histogram->counts.capacity; i++)
        if (histogram->counts.cells[i].value)
            vector_push(&histogram->sums, histogram->counts.cells[i]);
    map_free(&histogram->counts);
    if (histogram->sums.count)
        qsort(histogram->sums.items, histogram->sums.count, sizeof(struct map_cell), by_key);
    for (size_t i = 1; i < histogram->sums.count; i++)
        histogram->sums.items[i].value += histogram->sums.items[i - 1].value;
}

uint64_t histogram_below(const struct histogram *histogram, uint64_t key)
{
    size_t below = partition_point(i, histogram->sums.count, histogram->sums.items[i].key < key);
    return below ? histogram->sums.items[below - 1].value : 0;
}

void histogram_free(struct histogram *histogram)
{
    map_free(&histogram->counts);
    vector_free(&histogram->sums);
}
