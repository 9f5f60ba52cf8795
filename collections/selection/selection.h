// The collections named on the command line, and the contexts that its options select from them.
#pragma once

#include "collections/store/output_file.h"
#include "collections/store/salvage.h"

struct collection {
    struct store store;
    uint32_t selected; // Before any shard is taken.
    uint32_t unfit;    // Selected, but of another GUID or target than the JIT's; not counted in `selected`.
};

// The selected contexts of one pack.
struct batch {
    uint32_t collection;
    const struct stored_pack *pack;
    VECTOR(uint16_t) positions;
};

struct workload {
    VECTOR(struct collection) collections;
    VECTOR(struct batch) batches;
    uint64_t context_count; // In the batches.
    struct arena arena;
    struct salvage *salvage; // If this is set, a damaged row is noted there and is not selected, rather than failing.

    // The pack last read.
    struct pack pack;
    const struct stored_pack *decoded;
};

// Opens each argument. Close it even where this fails.
bool workload_open(struct workload *workload, struct error *error);
void workload_close(struct workload *workload);

typedef bool process_filter(const void *state, const struct process *process);

// Applies -c, -name, -m and -target, then the filter, which may be NULL, and then -shard. Fails where the options
// select nothing; the filter and the shard may still leave nothing.
bool workload_select(struct workload *workload, process_filter *fits, const void *state, struct error *error);

// The context lasts until one of another batch is read.
const struct context *workload_read(struct workload *workload, const struct batch *batch, uint32_t item,
                                    struct error *error);

static inline uint32_t batch_index(const struct batch *batch, uint32_t item)
{
    return batch->pack->first + batch->positions.items[item];
}
