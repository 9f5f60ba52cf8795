// Lets a filled ledger be kept, and used again without reading the process's packs.
#include "collections/borrow/internal.h"

struct hash borrow_index_source_hash(const struct borrow_index *lending, const struct store *store,
                                     const struct process *process)
{
    struct hash hash = hash_more(process->interface->hash, lending->times.cells,
                                 lending->times.capacity * sizeof *lending->times.cells);
    vector_each (pack, &store->packs)
        if (pack->process == process)
            hash = hash_more(hash_more(hash, &pack->hash, sizeof pack->hash), &pack->first, sizeof pack->first);
    return hash;
}

void borrow_index_parts(const struct borrow_index *lending, struct iovec parts[BORROW_INDEX_PARTS])
{
    const struct ledger *ledger = &lending->ledger;
    parts[0] = (struct iovec){ledger->numbers, ledger->numbers ? (ledger->mask + 1) * sizeof *ledger->numbers : 0};
    parts[1] = (struct iovec){ledger->facts.items, ledger->facts.count * sizeof *ledger->facts.items};
    parts[2] = (struct iovec){ledger->packed.bytes, ledger->packed.size};
    parts[3] = (struct iovec){(void *)lending->hint_ranges, lending->hint_range_count * sizeof *lending->hint_ranges};
}

void borrow_index_adopt(struct borrow_index *lending, struct buffer *memory,
                        const struct iovec parts[BORROW_INDEX_PARTS])
{
    lending->ledger = (struct ledger){.numbers = parts[0].iov_len ? parts[0].iov_base : NULL,
                                      .mask = parts[0].iov_len / sizeof *lending->ledger.numbers - 1,
                                      .facts = {parts[1].iov_base, parts[1].iov_len / sizeof(struct fact), 0},
                                      .packed = {parts[2].iov_base, parts[2].iov_len, 0}};
    lending->hint_range_count = (unsigned)MIN(parts[3].iov_len / sizeof *lending->hint_ranges, MAX_HINT_RANGES);
    copy_bytes(lending->hint_ranges, parts[3].iov_base, lending->hint_range_count * sizeof *lending->hint_ranges);
    lending->adopted = *memory;
    *memory = (struct buffer){0};
}
