// A hash table with open addressing and linear probing, at most half full.
#include "support/map.h"

static struct map_cell *find(const struct map *map, uint64_t key)
{
    size_t at = (key ^ (key >> 32)) * 0x9e3779b97f4a7c15U >> 32;
    for (;; at++) {
        struct map_cell *cell = &map->cells[at & (map->capacity - 1)];
        if (!cell->value || cell->key == key)
            return cell;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = MAX(2 * old.capacity, 64);
    map->cells = allocate_zeroed(map->capacity, sizeof *map->cells);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.cells[i].value)
            *find(map, old.cells[i].key) = old.cells[i];
    free(old.cells);
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? find(map, key)->value : 0;
}

void map_put(struct map *map, uint64_t key, uint64_t value)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    struct map_cell *cell = find(map, key);
    map->count += !cell->value;
    *cell = (struct map_cell){key, value};
}

bool map_add(struct map *map, uint64_t key, uint64_t value)
{
    bool is_new = value && !map_get(map, key);
    if (is_new)
        map_put(map, key, value);
    return is_new;
}

void map_clear(struct map *map)
{
    if (map->count)
        memset(map->cells, 0, map->capacity * sizeof *map->cells);
    map->count = 0;
}

void map_free(struct map *map)
{
    free(map->cells);
    *map = (struct map){0};
}
