// A hash map from 64-bit keys to non-zero 64-bit values. All zeroes is an empty map.
#pragma once

#include "support/memory.h"

struct map {
    struct map_cell {
        uint64_t key, value; // A value of 0 marks a free cell.
    } * cells;
    size_t count, capacity;
};

// 0 where the key is absent.
uint64_t map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, uint64_t value);
// Puts the value only where the key is absent, and returns whether it did. A value of 0 is never put.
bool map_add(struct map *map, uint64_t key, uint64_t value);
void map_clear(struct map *map);
void map_free(struct map *map);
// Declares an empty one that is freed when it goes out of scope.
#define LOCAL_MAP(name) ON_LEAVING(map_free) struct map name = {0}
