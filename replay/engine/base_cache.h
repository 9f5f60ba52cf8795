// Remembers what the base side made of each context, from one run to the next. There is a file for each pack and all
// else that shapes its compiles, named by their hash.
#pragma once

#include "collections/store/cache_file.h"
#include "diff/results/row.h"
#include "replay/engine/side_settings.h"

struct hash cache_key(const struct side *base, const struct effective_settings *settings,
                      const struct stored_pack *pack);

struct cached_result {
    bool present;
    uint32_t made_up;
    struct summary summary;
    const void *metrics; // As ATTACHMENT_METRICS.
    size_t metrics_size;
};

// One pack's results. All zeroes is ready to load.
struct cached_pack {
    struct buffer file;
    struct cached_result results[MAX_PACK_CONTEXTS];
};

void cache_load(struct cached_pack *pack, struct hash key);

// Gathers the base side's result from a row, to be added to the pack's file.
void cache_note(struct buffer *notes, uint32_t position, const struct row *row);
// Adds them, and frees the buffer.
void cache_add(struct hash key, struct buffer *notes);
