// Normalizes method names and tiers, which the runtime's perf map and the JIT spell differently.
#pragma once

#include "support/buffer.h"

// How much of a name a key holds. A key always has the method's own name and its number of parameters.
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
