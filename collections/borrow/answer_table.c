// The hash table of answers that can be borrowed. Entries are packed as varints, since most of their words are 0.
#include "collections/borrow/answer_table.h"

enum {
    MAX_TABLE_BYTES = 80 << 20,
    BYTES_PER_FACT = sizeof(struct fact) + 3 * sizeof(uint32_t),
    FIRST_CELLS = 64,
};

static uint32_t pack_entry(struct answer_table *table, const struct entry *entry)
{
    struct buffer *packed = &table->packed;
    uint32_t offset = (uint32_t)packed->size + 1;
    const uint64_t header[] = {entry->query, entry->status, entry->key_words, entry->answer_words};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        buffer_varint(packed, header[i]);
    for (uint32_t i = 0; i < entry->key_words + entry->answer_words; i++)
        buffer_varint(packed, entry->words[i]);
    // One entry often gives several facts in a row.
    size_t size = packed->size + 1 - offset;
    if (offset - table->latest == size && table->latest &&
        same_bytes(packed->bytes + offset - 1, packed->bytes + table->latest - 1, size))
        packed->size -= size;
    else
        table->latest = offset;
    return table->latest;
}

struct entry *answer_table_entry(const struct answer_table *table, uint32_t offset, struct arena *arena)
{
    struct reader reader = reader_of(table->packed.bytes + offset - 1, table->packed.size - offset + 1);
    struct entry header = {.query = (uint16_t)reader_varint(&reader)};
    header.status = (uint16_t)reader_varint(&reader);
    header.key_words = (uint32_t)reader_varint(&reader);
    header.answer_words = (uint32_t)reader_varint(&reader);
    struct entry *entry = arena_allocate(arena, 1, entry_size(&header));
    *entry = header;
    for (uint32_t i = 0; i < header.key_words + header.answer_words; i++)
        entry->words[i] = reader_varint(&reader);
    entry_rehash(entry);
    return entry;
}

size_t answer_table_size(const struct answer_table *table)
{
    return table->packed.size + table->facts.count * BYTES_PER_FACT;
}

// The key's cell, or a free one.
static uint32_t *cell_of(const struct answer_table *table, uint64_t reduced, uint32_t check)
{
    for (uint64_t at = reduced;; at++) {
        uint32_t *cell = &table->numbers[at & table->mask];
        if (!*cell ||
            (table->facts.items[*cell - 1].reduced == reduced && table->facts.items[*cell - 1].check == check))
            return cell;
    }
}

static uint32_t number_of(const struct answer_table *table, struct hash reduced)
{
    return table->numbers ? *cell_of(table, reduced.low, (uint32_t)reduced.high) : 0;
}

static void grow(struct answer_table *table)
{
    size_t cells = MAX(2 * (table->mask + 1), FIRST_CELLS);
    free(table->numbers);
    table->numbers = allocate_zeroed(cells, sizeof *table->numbers);
    table->mask = cells - 1;
    for (uint32_t i = 0; i < table->facts.count; i++)
        *cell_of(table, table->facts.items[i].reduced, table->facts.items[i].check) = i + 1;
}

struct hash answer_table_reserve(struct answer_table *table, struct hash reduced, uint16_t query)
{
    if (2 * table->facts.count >= table->mask)
        grow(table);
    uint32_t *cell = cell_of(table, reduced.low, (uint32_t)reduced.high);
    if (!*cell) {
        vector_push(&table->facts,
                    (struct fact){reduced.low, .first = UINT64_MAX, .check = (uint32_t)reduced.high, .query = query});
        *cell = (uint32_t)table->facts.count;
    }
    return reduced;
}

static uint32_t find_or_add(struct answer_table *table, struct hash reduced, uint16_t query)
{
    if (answer_table_size(table) < MAX_TABLE_BYTES)
        answer_table_reserve(table, reduced, query);
    return number_of(table, reduced);
}

void answer_table_confirm(struct answer_table *table, uint32_t number, uint64_t time)
{
    if (!number || time == NO_TIME)
        return;
    struct fact *fact = &table->facts.items[number - 1];
    fact->first = MIN(fact->first, time);
    fact->last = MAX(fact->last, time);
}

uint32_t answer_table_add_conflict(struct answer_table *table, struct hash reduced, const struct entry *entry)
{
    uint32_t number = find_or_add(table, reduced, entry->query);
    if (number && !table->facts.items[number - 1].conflict)
        table->facts.items[number - 1].conflict = pack_entry(table, entry);
    return number;
}

uint32_t answer_table_add(struct answer_table *table, struct hash reduced, uint64_t answer, const struct entry *entry,
                          uint64_t time)
{
    uint32_t number = find_or_add(table, reduced, entry->query);
    if (!number)
        return 0;
    struct fact *fact = &table->facts.items[number - 1];
    if (fact->example && fact->answer != answer)
        return answer_table_add_conflict(table, reduced, entry);
    if (!fact->example || (time != NO_TIME && time < fact->first))
        fact->example = pack_entry(table, entry);
    fact->answer = answer;
    answer_table_confirm(table, number, time);
    return number;
}

const struct fact *answer_table_find(const struct answer_table *table, struct hash reduced)
{
    uint32_t number = number_of(table, reduced);
    return number ? &table->facts.items[number - 1] : NULL;
}

void answer_table_free(struct answer_table *table)
{
    free(table->numbers);
    vector_free(&table->facts);
    buffer_free(&table->packed);
}
