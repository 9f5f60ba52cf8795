// The /tmp/perf-PID.map that .NET writes under DOTNET_PerfMapEnabled=1, and matching its lines to known methods.
#pragma once

#include "diff/profile/code_map.h"
#include "support/buffer.h"

// The runtime and the JIT spell a method's name differently, so both are reduced to a key. This is how much of the name
// it holds. A key always has the method's own name and its number of parameters.
enum key_detail {
    KEY_INSTANTIATION, // System.Collections.Generic.List`1[int]:Add/1
    KEY_CLASS,         // System.Collections.Generic.List`1:Add/1
    KEY_METHOD,        // Add/1
};

// Replaces the content of `key`. `name` is a perf map's, without its tier, or the JIT's. False if it names no method.
bool method_key(const char *name, enum key_detail detail, struct buffer *key);

// Only what both can tell apart: a perf map calls most instrumented code by the name of the plain tier.
enum code_tier {
    TIER_UNKNOWN,
    TIER_UNOPTIMIZED,
    TIER_OPTIMIZED,
    TIER_OSR,
    TIER_PRECOMPILED,
};

// From a perf map's "QuickJitted" or "OptimizedTier1", or the JIT's "Instrumented Tier0" or "Tier1 with Dynamic PGO".
enum code_tier code_tier_named(const char *name);

struct perf_map_entry {
    uint64_t address;
    uint32_t size;
    enum code_tier tier;
    const char *name; // Without the tier.
    bool is_method;   // Otherwise a stub of the runtime, or a block of them.
};

struct perf_map {
    uint32_t process; // From the file's name; ANY_PROCESS where that has no "perf-PID".
    VECTOR(struct perf_map_entry) entries;
    struct buffer text;
};

// Free the map whether or not this succeeds.
bool perf_map_read(struct perf_map *map, const char *path, struct error *error);
void perf_map_free(struct perf_map *map);

// The methods that a perf map's lines may stand for. All zeroes is an empty set.
struct known_methods {
    struct map by_key;
    VECTOR(uint64_t) methods;
    struct buffer key;
};

// `name` and `tier` are as the JIT prints them.
void known_methods_add(struct known_methods *known, const char *name, const char *tier, uint32_t size, uint64_t method);
void known_methods_free(struct known_methods *known);

// Counts of a map's methods. Stubs and precompiled code are in none of them.
struct perf_map_matches {
    size_t matched, unmatched;
    size_t ambiguous; // Those of `matched` that fit several known methods; each went to the one added first.
};

// Adds a placement for each line that has the key, tier and size of a known method.
struct perf_map_matches perf_map_place(const struct perf_map *map, struct known_methods *known, struct code_map *code);
