// Writes a borrow index to a new store as borrowable answers: for each fact, the entries that would give it again.
#include "collections/borrow/internal.h"

static bool is_timed(const struct borrow_index *index, const struct fact *fact)
{
    const struct query_rules *rules = &index->rules[fact->query];
    return rules->count && rules->items[rules->count - 1]->timing;
}

static bool carry_fact(const struct borrow_index *index, const struct fact *fact, struct store_writer *writer,
                       struct arena *arena, struct error *error)
{
    const struct {
        uint32_t offset;
        uint64_t time;
    } sightings[] = {{fact->example, fact->first <= fact->last ? fact->first : NO_TIME},
                     {fact->first < fact->last && is_timed(index, fact) ? fact->example : 0, fact->last},
                     {fact->conflict, NO_TIME}};
    const struct entry *entries[COUNT_OF(sightings)];
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(sightings); i++) {
        if (!sightings[i].offset)
            continue;
        struct entry *entry = answer_table_entry(&index->table, sightings[i].offset, arena);
        entry->from_ask = STAMP | sightings[i].time;
        entries[count++] = entry;
    }
    return store_writer_add_borrowable(writer, index->process, entries, count, error);
}

bool borrow_index_carry(struct store *store, const struct process *process, context_filter *is_kept, void *state,
                        struct store_writer *writer, struct error *error)
{
    ON_LEAVING(borrow_index_free) struct borrow_index index;
    if (!borrow_index_begin(&index, store, process, error) || !borrow_index_scan(&index, store, is_kept, state, error))
        return false;
    LOCAL_ARENA(arena);
    vector_each (fact, &index.table.facts) {
        arena_reset(&arena);
        if (!carry_fact(&index, fact, writer, &arena, error))
            return false;
    }
    return true;
}
