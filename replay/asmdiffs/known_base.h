// Knows the base side's result without a compile: from the recording, or from the cache of an earlier run. The cache
// has one file for each pack, named by the hash of the pack, the JIT and its settings.
#pragma once

#include "replay/engine/engine.h"

struct cached_result {
    bool present;
    uint32_t made_up;
    struct summary summary;
    const void *metrics; // As ATTACHMENT_METRICS.
    size_t metrics_size;
};

// All zeroes is a new one.
struct known_bases {
    // In a worker: the file of one pack.
    const struct stored_pack *pack;
    struct buffer file;
    struct cached_result results[MAX_PACK_CONTEXTS];

    // In the parent: for each selected pack, the records to add.
    VECTOR(struct new_records {
        struct buffer records;
        uint32_t rows;
    }) packs;
    bool has_written;
};

bool may_cache_base(const struct worker_state *worker);
// In a worker. `present` is false where the base must be compiled.
struct cached_result known_base(struct known_bases *known, const struct worker_state *worker);
// In the parent, for each row of the run. A pack's file is written with its last row.
void known_bases_add(struct known_bases *known, struct engine *engine, struct task task, const struct row *row);
void known_bases_free(struct known_bases *known);

struct hash base_cache_key(const struct side *base, const struct effective_settings *settings,
                           const struct stored_pack *pack, bool no_borrow);
