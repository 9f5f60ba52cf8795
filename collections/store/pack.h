// A pack is a run of contexts of one process, compressed together. Each distinct entry is held once. docs/formats.md
// gives the format.
#pragma once

#include "jitiface/context/context.h"
#include "support/map.h"

enum {
    MAX_PACK_CONTEXTS = 1024,
};

// A decoded pack. All zeroes is ready for `pack_decode`, which reuses its memory.
struct pack {
    VECTOR(struct context) contexts;
    VECTOR(const struct entry *) entries; // Every one, including any that are kept only to be borrowed.

    struct buffer streams, words;
    VECTOR(const struct entry *) lists;
    VECTOR(uint32_t) successors;
    struct arena arena;
};

// Safe on any bytes.
bool pack_decode(struct pack *pack, const struct process *process, const void *data, size_t size, struct error *error);
// Whether a pack of that many contexts also has entries that belong to none. Decompresses only its start.
bool pack_has_borrowable_answers(const void *data, size_t size, uint32_t context_count);
void pack_free(struct pack *pack);

struct pack_encoder *pack_encoder_new(void);
// The entries must be well formed.
void pack_add_context(struct pack_encoder *encoder, const struct context *context);
// Adds entries that belong to no context, and are kept only to be borrowed.
void pack_add_borrowable_answers(struct pack_encoder *encoder, const struct interface *interface,
                                 const struct entry *const *entries, uint32_t count);
bool pack_is_full(const struct pack_encoder *encoder);
// Appends the pack to `data`. `data` may be NULL.
void pack_encoder_finish(struct pack_encoder *encoder, struct buffer *data);
