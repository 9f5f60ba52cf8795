// Lets a filled table be kept, and used again without traits the process's packs.
#include "collections/borrow/internal.h"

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
