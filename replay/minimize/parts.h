// The parts of a repro that are either there or not, a kind at a time.
#pragma once

#include "replay/minimize/repro.h"

struct parts {
    uint64_t *items; // What they mean is up to their kind.
    size_t count, capacity;
};

struct part_kind {
    const char *name;
    // Those that the repro still has, in an order that removing some does not change.
    void (*list)(const struct repro *repro, const struct usage *usage, struct parts *parts, struct arena *arena);
    void (*remove)(struct repro *repro, struct parts parts, struct arena *arena);
};

extern const struct part_kind earlier_contexts, user_options, recorded_settings, profiles, inlinees;
// A part is an index in the ABI's list.
extern const struct part_kind instruction_sets;

struct parts parts_of(const struct part_kind *kind, const struct repro *repro, const struct usage *usage,
                      struct arena *arena);
