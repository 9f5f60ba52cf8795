// Opens collections, selects contexts from them, and reads those.
#pragma once

#include "collections/store/salvage.h"
#include "support/text.h"

// Which contexts to take. A string is NULL where its option was not given.
struct selector {
    word_list paths;      // Of the collections.
    const char *contexts; // A list of numbers, or the path of one.
    const char *name, *hash, *target;
    struct shard {
        uint64_t index, count; // The index is from 1. The count is 0 where there are no shards.
    } shard;
};

static inline bool selector_has_criteria(const struct selector *selector)
{
    return selector->contexts || selector->name || selector->hash || selector->target;
}

struct collection {
    struct store store;
    uint32_t selected;     // Before any shard is taken.
    uint32_t other_target; // Selected, but of another GUID or target than the JIT's; not counted in `selected`.
};

// Names a stored context.
struct context_id {
    uint32_t collection; // From 0.
    uint32_t index;      // From 1.
};

typedef VECTOR(struct context_id) context_ids;

// The selected contexts of one pack.
struct selected_pack {
    uint32_t collection;
    const struct stored_pack *pack;
    VECTOR(uint16_t) positions;
};

typedef VECTOR(struct selected_pack) selected_packs;

static inline struct context_id selected_id(const struct selected_pack *selected, uint32_t item)
{
    return (struct context_id){selected->collection, selected->pack->first + selected->positions.items[item]};
}

struct selection {
    const struct selector *selector;
    VECTOR(struct collection) collections;
    selected_packs packs;
    uint64_t context_count; // In those packs.
    struct arena arena;
    struct salvage *salvage; // If this is set, a damaged row is noted there and is not selected, rather than failing.

    // The packs last read, the latest first. Each takes up to about 20 MB, so only random access keeps more than one.
    bool random_access;
    struct decoded_pack decoded[8];
};

// Opens each collection. Close the selection even where this fails.
bool selection_open(struct selection *selection, const struct selector *selector, struct error *error);
void selection_close(struct selection *selection);
// Warns where a collection's descriptions lack what these features need.
void selection_warn(const struct selection *selection, unsigned features);

typedef bool process_filter(const void *state, const struct process *process);

// Applies the selector's criteria, then the filter, which may be NULL, and then the shard. Fails where the criteria
// select nothing; the filter and the shard may still leave nothing.
bool selection_select(struct selection *selection, process_filter *fits, const void *state, struct error *error);

static inline struct store *selection_store(const struct selection *selection, uint32_t collection)
{
    return &selection->collections.items[collection].store;
}

// Reads any context, selected or not. It lasts until one of another pack is read.
const struct context *selection_read(struct selection *selection, struct context_id id, struct error *error);

// Lists of context numbers: "1,4-9", or the same in a .mcl file, where line breaks and blanks also separate them.
struct index_range {
    uint32_t first, last;
};

typedef VECTOR(struct index_range) index_list;

// Modifies the text. The ranges come out sorted, and do not overlap.
bool index_list_parse(index_list *list, char *text, struct error *error);
// `given` is a list itself, or the path of a file.
bool index_list_read(index_list *list, const char *given, struct error *error);
