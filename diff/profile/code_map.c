// Looks addresses up in a segment tree. The placements' starts and ends cut the addresses into segments, which are its
// leaves. A placement is listed at the few nodes that together cover it, which is one leaf where nothing overlaps it.
// Each list is in order of process and time, so a look-up is a binary search at each node above a leaf, however often
// the address was used.
#include "diff/profile/code_map.h"

#include "support/search.h"

// A trace whose times lie this far beyond every placement was made with another kind of clock.
static const uint64_t FOREIGN_CLOCK_DISTANCE = 365ULL * 24 * 3600 * 1000000;

void code_map_add(struct code_map *map, struct placed_code placement)
{
    if (!placement.size || placement.address > UINT64_MAX - placement.size)
        return;
    vector_push(&map->placements, placement);
    map_put(&map->processes, placement.process, 1);
    map->latest_time = MAX(map->latest_time, placement.time);
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int by_process_and_time(const void *left, const void *right)
{
    const struct placed_code *a = left, *b = right;
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->method, b->method);
}

static void collect_bounds(struct code_map *map)
{
    map->bounds.count = 0;
    vector_each (placement, &map->placements) {
        vector_push(&map->bounds, placement->address);
        vector_push(&map->bounds, placement->address + placement->size);
    }
    vector_sort(&map->bounds, by_value);
    size_t kept = 1;
    vector_each (bound, &map->bounds)
        if (*bound != map->bounds.items[kept - 1])
            map->bounds.items[kept++] = *bound;
    map->bounds.count = kept;
}

// `address` is not below the first bound.
static size_t leaf_of(const struct code_map *map, uint64_t address)
{
    return map->bounds.count + partition_point(i, map->bounds.count, map->bounds.items[i] <= address) - 1;
}

// Counts the placement while there are no entries yet. After that, fills the node's list from its end.
static void list_at(struct code_map *map, size_t node, size_t index)
{
    if (map->entries)
        map->entries[--map->node_starts[node]] = (uint32_t)index;
    else
        map->node_starts[node]++;
}

static void list_placements(struct code_map *map)
{
    for (size_t index = map->placements.count; index--;) {
        const struct placed_code *placement = &map->placements.items[index];
        size_t low = leaf_of(map, placement->address), high = leaf_of(map, placement->address + placement->size);
        for (unsigned height = 1; low < high; low /= 2, high /= 2, height++) {
            if (low & 1)
                list_at(map, low++, index);
            if (high & 1)
                list_at(map, --high, index);
            map->height = MAX(map->height, height);
        }
    }
}

void code_map_index(struct code_map *map)
{
    if (!map->placements.count)
        return;
    vector_sort(&map->placements, by_process_and_time);
    collect_bounds(map);
    free(map->node_starts);
    free(map->entries);
    size_t nodes = 2 * map->bounds.count;
    map->node_starts = allocate_zeroed(nodes + 1, sizeof(uint32_t));
    map->entries = NULL;
    list_placements(map);
    for (size_t node = 1; node <= nodes; node++)
        map->node_starts[node] += map->node_starts[node - 1];
    map->entries = allocate_zeroed(map->node_starts[nodes], sizeof(uint32_t));
    list_placements(map);
}

struct search {
    const struct code_map *map;
    uint64_t time;
    const struct placed_code *best;
    bool has_others; // Some other candidate is other code,
    bool undecided;  // and one of those is of another process, or was placed at the same time.
};

static const struct placed_code *entry(const struct search *search, size_t at)
{
    return &search->map->placements.items[search->map->entries[at]];
}

static bool is_after(const struct placed_code *placement, uint32_t process, uint64_t time)
{
    return placement->process != process ? placement->process > process : placement->time > time;
}

// The first entry in [low, high) that comes after this process and time.
static size_t first_after(const struct search *search, size_t low, size_t high, uint32_t process, uint64_t time)
{
    return low + partition_point(i, high - low, !is_after(entry(search, low + i), process, time));
}

static bool fits_better(const struct placed_code *a, const struct placed_code *b, uint64_t time)
{
    return a->time <= time ? b->time > time || a->time > b->time : a->time < b->time;
}

static void consider(struct search *search, const struct placed_code *candidate)
{
    const struct placed_code *best = search->best;
    if (best && (best->method != candidate->method || best->address != candidate->address)) {
        search->has_others = true;
        search->undecided |= best->process != candidate->process || best->time == candidate->time;
    }
    if (!best || fits_better(candidate, best, search->time))
        search->best = candidate;
}

// Of one process's entries, only those next to the time can win or tie.
static void search_process(struct search *search, size_t low, size_t high, uint32_t process)
{
    size_t after = first_after(search, low, high, process, search->time);
    for (size_t at = after - MIN(after - low, 2); at < MIN(after + 2, high); at++)
        if (entry(search, at)->process == process)
            consider(search, entry(search, at));
}

static void search_node(struct search *search, size_t node, uint32_t process)
{
    size_t low = search->map->node_starts[node], high = search->map->node_starts[node + 1];
    if (low < high && process != ANY_PROCESS) {
        search_process(search, low, high, process);
        if (entry(search, low)->process == ANY_PROCESS)
            search_process(search, low, high, ANY_PROCESS);
        return;
    }
    while (low < high) {
        uint32_t next = entry(search, low)->process;
        search_process(search, low, high, next);
        low = first_after(search, low, high, next, UINT64_MAX);
    }
}

struct code_location code_map_find(const struct code_map *map, uint32_t process, uint64_t address, uint64_t time)
{
    if (!map->bounds.count || address < map->bounds.items[0] || address >= map->bounds.items[map->bounds.count - 1])
        return (struct code_location){0};
    bool timed = time != NO_TIME && time - MIN(time, map->latest_time) < FOREIGN_CLOCK_DISTANCE;
    struct search search = {.map = map, .time = timed ? time : UINT64_MAX};
    size_t node = leaf_of(map, address);
    for (unsigned height = 0; height < map->height && node; height++, node /= 2)
        search_node(&search, node, process);
    if (!search.best)
        return (struct code_location){0};
    bool guessed = search.undecided || (search.has_others && (!timed || search.best->time > time));
    return (struct code_location){search.best, (uint32_t)(address - search.best->address), guessed};
}

void code_map_free(struct code_map *map)
{
    vector_free(&map->placements);
    vector_free(&map->bounds);
    map_free(&map->processes);
    free(map->node_starts);
    free(map->entries);
    *map = (struct code_map){0};
}
