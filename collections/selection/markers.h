// Finds a method's "marker": the context whose compile marked it as a bad inlinee.
#pragma once

#include "collections/store/store.h"
#include "jitiface/context/marks.h"

// All zeroes is a new one. It reads a process's packs only as far as it must.
struct markers {
    struct map contexts;         // Their numbers, by the hash of a process and a method.
    struct map marked;           // By the same hash: any mark that a pack tells of, with or without its context.
    struct map packs_read;       // For each process, how many of its store's packs have been passed.
    struct decoded_pack decoded; // Any of these functions may replace it.
};

// Sets `index` to the number of the process's first such context, or to 0 where the store has none.
bool markers_find(struct markers *markers, struct store *store, const struct process *process, uint64_t method,
                  uint32_t *index, struct error *error);
// The marks that earlier compiles made and the context saw, none of them lifted. `process` is its process in the store.
bool markers_inherited(struct markers *markers, struct store *store, const struct process *process,
                       const struct context *context, inherited_marks *marks, struct arena *arena, struct error *error);
// Adds a setMethodAttribs entry for each inherited mark to a context that is too old to list them. A copy that lacks
// the markers then still knows of the marks.
bool markers_add_to_context(struct markers *markers, struct store *store, struct context *context, struct arena *arena,
                            struct error *error);
void markers_free(struct markers *markers);

// Whether the description is too old for contexts to list their inherited marks.
static inline bool context_marks_are_unlisted(const struct interface *interface)
{
    return !interface->marked_earlier;
}
