// The collections named on the command line, and the contexts that its options select from them.
#pragma once

#include "collections/store/output_file.h"
#include "collections/store/salvage.h"

struct collection {
    struct store store;
    uint32_t selected;     // Before any shard is taken.
    uint32_t other_target; // Selected, but of another GUID or target than the JIT's; not counted in `selected`.
};

// The selected contexts of one pack.
struct selected_pack {
    uint32_t collection;
    const struct stored_pack *pack;
    VECTOR(uint16_t) positions;
};

struct selection {
    VECTOR(struct collection) collections;
    VECTOR(struct selected_pack) packs;
    uint64_t context_count; // In the packs.
    struct arena arena;
    struct salvage *salvage; // If this is set, a damaged row is noted there and is not selected, rather than failing.

    // The pack last read.
    struct pack pack;
    const struct stored_pack *decoded;
};

// Opens each argument. Close it even where this fails.
bool selection_open(struct selection *selection, struct error *error);
void selection_close(struct selection *selection);

typedef bool process_filter(const void *state, const struct process *process);

// Applies -c, -name, -m and -target, then the filter, which may be NULL, and then -shard. Fails where the options
// select nothing; the filter and the shard may still leave nothing.
bool selection_select(struct selection *selection, process_filter *fits, const void *state, struct error *error);

// The context lasts until one of another batch is read.
const struct context *selection_read(struct selection *selection, const struct selected_pack *selected, uint32_t item,
                                     struct error *error);

static inline uint32_t selected_index(const struct selected_pack *selected, uint32_t item)
{
    return selected->pack->first + selected->positions.items[item];
}
