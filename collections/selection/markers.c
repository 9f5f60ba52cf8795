// Indexes the marks in a process's packs.
#include "collections/selection/markers.h"

#include "jitiface/context/marks.h"

static uint64_t key_of(const struct process *process, uint64_t method)
{
    return hash_bytes((uint64_t[]){as_word(process), method}, 2 * sizeof method).low;
}

const struct context *markers_read(struct markers *markers, struct store *store, uint32_t index, struct error *error)
{
    const struct stored_pack *stored = store_pack_of(store, index);
    if (markers->stored != stored)
        markers->stored = store_read_pack(store, stored, &markers->pack, error) ? stored : NULL;
    return markers->stored ? &markers->pack.contexts.items[index - stored->first] : NULL;
}

static void index_context(struct markers *markers, const struct context *context, uint32_t index)
{
    for (uint32_t i = 0; i < context->own_count; i++) {
        uint64_t method = entry_marked_method(context->process->interface, context->entries[i]);
        if (method && context_shows_inlinable(context, method) &&
            !map_get(&markers->contexts, key_of(context->process, method)))
            map_put(&markers->contexts, key_of(context->process, method), index);
    }
}

bool markers_find(struct markers *markers, struct store *store, const struct process *process, uint64_t method,
                  uint32_t *index, struct error *error)
{
    size_t next = map_get(&markers->packs_read, as_word(process));
    while (!(*index = (uint32_t)map_get(&markers->contexts, key_of(process, method))) && next < store->packs.count) {
        const struct stored_pack *stored = &store->packs.items[next++];
        if (stored->process == process && !markers_read(markers, store, stored->first, error))
            return false;
        for (uint32_t i = 0; stored->process == process && i < stored->count; i++)
            index_context(markers, &markers->pack.contexts.items[i], stored->first + i);
        map_put(&markers->packs_read, as_word(process), next);
    }
    return true;
}

void markers_free(struct markers *markers)
{
    map_free(&markers->contexts);
    map_free(&markers->packs_read);
    pack_free(&markers->pack);
}
