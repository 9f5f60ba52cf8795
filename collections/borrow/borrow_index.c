// Creates and frees a borrow index, and hands its memory to and from a cache.
#include "collections/borrow/internal.h"

static void note_time(void *state, const struct process *process, struct placement placement)
{
    struct borrow_index *index = state;
    if (process == index->process && placement.time % STAMP && !map_get(&index->times, placement.context))
        map_put(&index->times, placement.context, placement.time % STAMP);
}

struct borrow_index *borrow_index_new(struct store *store, const struct process *process, struct error *error)
{
    struct borrow_index *index = allocate_zeroed(1, sizeof *index);
    index->process = process;
    index->interface = process->interface;
    index->rules = rules_prepare(process->interface, &index->arena);
    if (store_read_placements(store, note_time, index, error))
        return index;
    borrow_index_free(index);
    return NULL;
}

bool borrow_index_fill(struct borrow_index *index, struct store *store, const struct process *process,
                       struct error *error)
{
    return borrow_index_scan(index, store, process, NULL, NULL, error);
}

struct borrow_index *borrow_index_load(struct store *store, const struct process *process, struct error *error)
{
    struct borrow_index *index = borrow_index_new(store, process, error);
    if (!index || borrow_index_fill(index, store, process, error))
        return index;
    borrow_index_free(index);
    return NULL;
}

size_t borrow_index_size(const struct borrow_index *index)
{
    return answer_table_size(&index->table);
}

void borrow_index_free(struct borrow_index *index)
{
    if (!index)
        return;
    if (!index->adopted.bytes)
        answer_table_free(&index->table);
    buffer_free(&index->adopted);
    map_free(&index->times);
    arena_free(&index->arena);
    free(index);
}

// An ahead-of-time compiler's handles belong to one of its threads, and a context does not say which.
bool context_can_borrow(const struct context *context)
{
    return !(context->flags & CONTEXT_AHEAD_OF_TIME) && interface_supports(context->process->interface, FOR_BORROWING);
}

struct hash borrow_index_source_hash(const struct borrow_index *index, const struct store *store,
                                     const struct process *process)
{
    struct hash hash =
        hash_more(process->interface->hash, index->times.cells, index->times.capacity * sizeof *index->times.cells);
    vector_each (pack, &store->packs)
        if (pack->process == process)
            hash = hash_more(hash_more(hash, &pack->hash, sizeof pack->hash), &pack->first, sizeof pack->first);
    return hash;
}

void borrow_index_parts(const struct borrow_index *index, struct iovec parts[BORROW_INDEX_PARTS])
{
    const struct answer_table *table = &index->table;
    parts[0] = (struct iovec){table->numbers, table->numbers ? (table->mask + 1) * sizeof *table->numbers : 0};
    parts[1] = (struct iovec){table->facts.items, table->facts.count * sizeof *table->facts.items};
    parts[2] = (struct iovec){table->packed.bytes, table->packed.size};
    parts[3] = (struct iovec){(void *)index->hint_ranges, index->hint_range_count * sizeof *index->hint_ranges};
}

void borrow_index_adopt(struct borrow_index *index, struct buffer *memory, const struct iovec parts[BORROW_INDEX_PARTS])
{
    index->table = (struct answer_table){.numbers = parts[0].iov_len ? parts[0].iov_base : NULL,
                                         .mask = parts[0].iov_len / sizeof *index->table.numbers - 1,
                                         .facts = {parts[1].iov_base, parts[1].iov_len / sizeof(struct fact), 0},
                                         .packed = {parts[2].iov_base, parts[2].iov_len, 0}};
    index->hint_range_count = (unsigned)MIN(parts[3].iov_len / sizeof *index->hint_ranges, MAX_HINT_RANGES);
    copy_bytes(index->hint_ranges, parts[3].iov_base, index->hint_range_count * sizeof *index->hint_ranges);
    index->adopted = *memory;
    *memory = (struct buffer){0};
}
