// A repro is all that a failure may depend on: a context, the contexts compiled before it, and the user's options. It
// is a value. An edit gives a new one in an arena, which shares what did not change.
#pragma once

#include "replay/engine/engine.h"

struct repro {
    struct context_id origin;
    context_ids earlier;
    struct context context;
    struct settings options[SIDES];
    bool is_edited;
};

// The context as it was recorded, with the user's options. It lasts as long as `context` does.
struct repro repro_of(struct context_id origin, const struct context *context, const struct engine_config *config);

// Returns the repro's own list of entries, to put edited ones in.
const struct entry **repro_edit(struct repro *repro, struct arena *arena);
// Adds the answers that a trial got from elsewhere. Returns how many.
uint32_t repro_adopt(struct repro *repro, const struct usage *usage, struct arena *arena);
// Leaves only the answers that the trial used, and those that give names to what it compiled and called.
struct repro repro_pruned(struct repro repro, const struct usage *usage, struct arena *arena);

// Writes the earlier contexts, and then the context.
bool repro_save(const struct repro *repro, struct selection *selection, const char *path, struct error *error);

// The parts of a repro that are either there or not, a kind at a time.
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
