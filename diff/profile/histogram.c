// A histogram is a hash table while it counts, and an array of prefix sums afterwards.
#include "diff/profile/histogram.h"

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
    const struct map_cell *cells = histogram->sums.items;
    uint64_t sum = 0;
    for (size_t left = histogram->sums.count; left;) {
        size_t half = left / 2;
        if (cells[half].key < key) {
            sum = cells[half].value;
            cells += half + 1;
            left -= half + 1;
        } else {
            left = half;
        }
    }
    return sum;
}

void histogram_free(struct histogram *histogram)
{
    map_free(&histogram->counts);
    vector_free(&histogram->sums);
}
