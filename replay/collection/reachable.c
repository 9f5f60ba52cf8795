// Each candidate waits for one handle of its key at a time, so the closure takes linear time. Every word of an answer
// counts as a handle, since profile data and the content of objects hold handles as plain bytes.
#include "replay/collection/reachable.h"

#include "jitiface/context/walk.h"

enum {
    OFFERED = 1,
    HELD = 2, // By one of the contexts.
};

struct candidate {
    const struct entry *entry;
    uint32_t next_waiting; // From 1, for the same handle.
    bool reached;
};

// A class as a context has bit 0 set.
static uint64_t untagged(uint64_t word)
{
    return word & ~UINT64_C(1);
}

static uint64_t hash_of(const struct entry *entry)
{
    return hash_bytes(entry, entry_size(entry)).low;
}

static void learn(struct reachable *reachable, const struct entry *entry)
{
    for (size_t i = 0; i < (size_t)entry->key_words + entry->answer_words; i++) {
        uint64_t word = untagged(entry->words[i]);
        if (map_get(&reachable->known, word))
            continue;
        map_put(&reachable->known, word, 1);
        for (uint64_t number = map_get(&reachable->waiting, word); number;
             number = reachable->candidates.items[number - 1].next_waiting)
            vector_push(&reachable->ready, (uint32_t)number);
    }
}

void reachable_start_from(struct reachable *reachable, const struct context *context)
{
    for (uint32_t i = 0; i < context->count; i++) {
        learn(reachable, context->entries[i]);
        map_put(&reachable->seen, hash_of(context->entries[i]), HELD);
    }
}

void reachable_offer(struct reachable *reachable, const struct entry *entry)
{
    const struct process *process = reachable->process;
    if (process->interface->queries.items[entry->query].traits.lifetime != LIFETIME_PROCESS)
        return;
    uint64_t hash = hash_of(entry);
    if (map_get(&reachable->seen, hash))
        return;
    map_put(&reachable->seen, hash, OFFERED);
    vector_push(&reachable->candidates, (struct candidate){.entry = entry_copy(entry, &reachable->arena)});
    vector_push(&reachable->ready, (uint32_t)reachable->candidates.count);
}

struct search {
    const struct map *known;
    uint64_t unknown;
};

// A JIT can work out an address, or an object inside static data, by itself.
static void find_unknown_handle(void *state, const struct visit *visit)
{
    struct search *search = state;
    enum value_kind kind = visit->step->kind;
    if (visit->event == VISIT_VALUE && value_is_handle(kind) && kind != VALUE_ADDRESS && kind != VALUE_OBJECT &&
        untagged(*visit->word) && !map_get(search->known, untagged(*visit->word)))
        search->unknown = untagged(*visit->word);
}

void reachable_finish(struct reachable *reachable)
{
    while (reachable->ready.count) {
        uint32_t number = reachable->ready.items[--reachable->ready.count];
        struct candidate *candidate = &reachable->candidates.items[number - 1];
        struct search search = {.known = &reachable->known};
        entry_walk(reachable->process->interface, candidate->entry, PART_KEY, find_unknown_handle, &search);
        candidate->reached = !search.unknown;
        if (candidate->reached) {
            learn(reachable, candidate->entry);
        } else {
            candidate->next_waiting = (uint32_t)map_get(&reachable->waiting, search.unknown);
            map_put(&reachable->waiting, search.unknown, number);
        }
    }
    vector_each (candidate, &reachable->candidates)
        if (candidate->reached && map_get(&reachable->seen, hash_of(candidate->entry)) != HELD)
            vector_push(&reachable->found, candidate->entry);
}

void reachable_free(struct reachable *reachable)
{
    vector_free(&reachable->found);
    vector_free(&reachable->candidates);
    vector_free(&reachable->ready);
    map_free(&reachable->seen);
    map_free(&reachable->known);
    map_free(&reachable->waiting);
    arena_free(&reachable->arena);
}
