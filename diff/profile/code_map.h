// Maps an address to the method whose code lay there, by process and time. An address can be used again later, and by
// several processes at once.
#pragma once

#include "support/map.h"

enum {
    ANY_PROCESS = 0,
    NO_TIME = 0,
};

struct placed_code {
    uint64_t address;
    uint64_t time;    // Microseconds of CLOCK_MONOTONIC, or NO_TIME.
    uint64_t method;  // Any value that identifies the code to the caller.
    uint32_t size;    // In bytes.
    uint32_t process; // With ANY_PROCESS, the code is found in every process.
};

// All zeroes is an empty map.
struct code_map {
    VECTOR(struct placed_code) placements;
    struct map processes; // The set of those with placements.
    uint64_t latest_time;
    // The index, which code_map.c explains.
    VECTOR(uint64_t) bounds;
    uint32_t *node_starts, *entries;
    unsigned height;
};

// What lay at an address. All zeroes is an external address: one outside all placed code.
struct code_location {
    const struct placed_code *code;
    uint32_t offset;
    bool guessed; // Other code lay there too, and neither the process nor the time ruled it out.
};

void code_map_add(struct code_map *map, struct placed_code placement);
// Call this after the last addition and before the first look-up.
void code_map_index(struct code_map *map);
// The code placed last before `time`. Clocks differ, so where nothing was there yet it is the code placed first.
// Without a time it is the code placed last. `process` may be ANY_PROCESS.
struct code_location code_map_find(const struct code_map *map, uint32_t process, uint64_t address, uint64_t time);
void code_map_free(struct code_map *map);
