// Indexes the bad-inlinee marks (CORINFO_FLG_BAD_INLINEE) that a process's compiles set.
#include "collections/selection/markers.h"

static uint64_t key_of(const struct process *process, uint64_t method)
{
    return hash_bytes((uint64_t[]){as_word(process), method}, 2 * sizeof method).low;
}

static void index_pack(struct markers *markers, const struct stored_pack *stored)
{
    const struct process *process = stored->process;
    vector_each (entry, &markers->decoded.pack.entries) {
        uint64_t method = entry_marked_method(process->interface, *entry);
        if (method)
            map_put(&markers->marked, key_of(process, method), true);
    }
    uint32_t index = stored->first;
    vector_each (context, &markers->decoded.pack.contexts) {
        for (uint32_t i = 0; i < context->own_count; i++) {
            uint64_t method = entry_marked_method(process->interface, context->entries[i]);
            if (method && !map_get(&markers->contexts, key_of(process, method)) &&
                context_shows_inlinable(context, method))
                map_put(&markers->contexts, key_of(process, method), index);
        }
        index++;
    }
}

bool markers_find(struct markers *markers, struct store *store, const struct process *process, uint64_t method,
                  uint32_t *index, struct error *error)
{
    size_t next = map_get(&markers->packs_read, as_word(process));
    while (!(*index = (uint32_t)map_get(&markers->contexts, key_of(process, method))) && next < store->packs.count) {
        const struct stored_pack *stored = &store->packs.items[next++];
        if (stored->process == process) {
            if (!store_decode(store, stored, &markers->decoded, error))
                return false;
            index_pack(markers, stored);
        }
        map_put(&markers->packs_read, as_word(process), next);
    }
    return true;
}

// A context whose description is too old to list its marks shows them only in its callees' attributes.
bool markers_inherited(struct markers *markers, struct store *store, const struct process *process,
                       const struct context *context, inherited_marks *marks, struct arena *arena, struct error *error)
{
    const struct interface *interface = process->interface;
    *marks = context_marks(context, arena);
    for (uint32_t i = 0, index; context_marks_are_unlisted(interface) && i < context->count; i++) {
        struct method_attributes said = entry_attributes(interface, context->entries[i]);
        if (!(said.attributes & interface->constants.CORINFO_FLG_DONT_INLINE) ||
            said.method == context_method(context) || find_mark(marks, said.method))
            continue;
        if (!markers_find(markers, store, process, said.method, &index, error))
            return false;
        if (map_get(&markers->marked, key_of(process, said.method)) && !context_shows_inlinable(context, said.method))
            arena_push(arena, marks, (struct inherited_mark){.method = said.method, .stands = true});
    }
    return true;
}

bool markers_add_to_context(struct markers *markers, struct store *store, struct context *context, struct arena *arena,
                            struct error *error)
{
    const struct interface *interface = context->process->interface;
    inherited_marks marks = {0};
    if (context_marks_are_unlisted(interface) &&
        !markers_inherited(markers, store, context->process, context, &marks, arena, error))
        return false;
    const struct entry **entries = arena_new(arena, const struct entry *, marks.count);
    for (size_t i = 0; i < marks.count; i++) {
        uint64_t words[] = {marks.items[i].method, interface->constants.CORINFO_FLG_BAD_INLINEE};
        entries[i] = entry_of_words(key_of_words(interface->known.setMethodAttribs->index, words, 2), NULL, 0, arena);
    }
    *context = context_with(context, entries, marks.count, arena);
    return true;
}

void markers_free(struct markers *markers)
{
    map_free(&markers->contexts);
    map_free(&markers->marked);
    map_free(&markers->packs_read);
    pack_free(&markers->decoded.pack);
    *markers = (struct markers){0};
}
