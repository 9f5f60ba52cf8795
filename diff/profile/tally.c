// A hash map while counting, and sorted running sums afterwards.
#include "diff/profile/tally.h"

void tally_add(struct tally *tally, uint64_t key)
{
    map_put(&tally->counts, key, map_get(&tally->counts, key) + 1);
}

static int by_key(const void *left, const void *right)
{
    const struct map_cell *a = left, *b = right;
    return compare_numbers(a->key, b->key);
}

void tally_close(struct tally *tally)
{
    for (size_t i = 0; i < tally->counts.capacity; i++)
        if (tally->counts.cells[i].value)
            vector_push(&tally->sums, tally->counts.cells[i]);
    map_free(&tally->counts);
    if (tally->sums.count)
        qsort(tally->sums.items, tally->sums.count, sizeof(struct map_cell), by_key);
    for (size_t i = 1; i < tally->sums.count; i++)
        tally->sums.items[i].value += tally->sums.items[i - 1].value;
}

uint64_t tally_below(const struct tally *tally, uint64_t key)
{
    const struct map_cell *cells = tally->sums.items;
    uint64_t sum = 0;
    for (size_t left = tally->sums.count; left;) {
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

void tally_free(struct tally *tally)
{
    map_free(&tally->counts);
    vector_free(&tally->sums);
}
