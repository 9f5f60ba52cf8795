// Entries are kept as varints, since most of their words are 0.
#include "collections/borrow/answer_table.h"

enum {
    MAX_LEDGER_BYTES = 80 << 20,
    BYTES_PER_TOPIC = sizeof(struct fact) + 3 * sizeof(uint32_t),
    FIRST_CELLS = 64,
};

static uint32_t pack_entry(struct ledger *ledger, const struct entry *entry)
{
    struct buffer *packed = &ledger->packed;
    uint32_t place = (uint32_t)packed->size + 1;
    const uint64_t header[] = {entry->query, entry->status, entry->key_words, entry->answer_words};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        buffer_varint(packed, header[i]);
    for (uint32_t i = 0; i < entry->key_words + entry->answer_words; i++)
        buffer_varint(packed, entry->words[i]);
    // One entry often speaks on several topics in a row.
    size_t size = packed->size + 1 - place;
    if (place - ledger->latest == size && ledger->latest &&
        same_bytes(packed->bytes + place - 1, packed->bytes + ledger->latest - 1, size))
        packed->size -= size;
    else
        ledger->latest = place;
    return ledger->latest;
}

struct entry *ledger_entry(const struct ledger *ledger, uint32_t place, struct arena *arena)
{
    struct reader reader = reader_of(ledger->packed.bytes + place - 1, ledger->packed.size - place + 1);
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

size_t ledger_size(const struct ledger *ledger)
{
    return ledger->packed.size + ledger->facts.count * BYTES_PER_TOPIC;
}

// The topic's cell, or a free one.
static uint32_t *cell_of(const struct ledger *ledger, uint64_t topic, uint32_t check)
{
    for (uint64_t at = topic;; at++) {
        uint32_t *cell = &ledger->numbers[at & ledger->mask];
        if (!*cell || (ledger->facts.items[*cell - 1].topic == topic && ledger->facts.items[*cell - 1].check == check))
            return cell;
    }
}

static uint32_t number_of(const struct ledger *ledger, struct hash topic)
{
    return ledger->numbers ? *cell_of(ledger, topic.low, (uint32_t)topic.high) : 0;
}

static void grow(struct ledger *ledger)
{
    size_t cells = MAX(2 * (ledger->mask + 1), FIRST_CELLS);
    free(ledger->numbers);
    ledger->numbers = allocate_zeroed(cells, sizeof *ledger->numbers);
    ledger->mask = cells - 1;
    for (uint32_t i = 0; i < ledger->facts.count; i++)
        *cell_of(ledger, ledger->facts.items[i].topic, ledger->facts.items[i].check) = i + 1;
}

struct hash ledger_insist(struct ledger *ledger, struct hash topic, uint16_t query)
{
    if (2 * ledger->facts.count >= ledger->mask)
        grow(ledger);
    uint32_t *cell = cell_of(ledger, topic.low, (uint32_t)topic.high);
    if (!*cell) {
        vector_push(&ledger->facts,
                    (struct fact){topic.low, .first = UINT64_MAX, .check = (uint32_t)topic.high, .query = query});
        *cell = (uint32_t)ledger->facts.count;
    }
    return topic;
}

static uint32_t open_topic(struct ledger *ledger, struct hash topic, uint16_t query)
{
    if (ledger_size(ledger) < MAX_LEDGER_BYTES)
        ledger_insist(ledger, topic, query);
    return number_of(ledger, topic);
}

void ledger_confirm(struct ledger *ledger, uint32_t number, uint64_t time)
{
    if (!number || time == NO_TIME)
        return;
    struct fact *fact = &ledger->facts.items[number - 1];
    fact->first = MIN(fact->first, time);
    fact->last = MAX(fact->last, time);
}

uint32_t ledger_dispute(struct ledger *ledger, struct hash topic, const struct entry *entry)
{
    uint32_t number = open_topic(ledger, topic, entry->query);
    if (number && !ledger->facts.items[number - 1].rival)
        ledger->facts.items[number - 1].rival = pack_entry(ledger, entry);
    return number;
}

uint32_t ledger_note(struct ledger *ledger, struct hash topic, uint64_t answer, const struct entry *entry,
                     uint64_t time)
{
    uint32_t number = open_topic(ledger, topic, entry->query);
    struct fact *fact = number ? &ledger->facts.items[number - 1] : NULL;
    if (!fact)
        return 0;
    if (fact->witness && fact->answer != answer)
        return ledger_dispute(ledger, topic, entry);
    if (!fact->witness || (time != NO_TIME && time < fact->first))
        fact->witness = pack_entry(ledger, entry);
    fact->answer = answer;
    ledger_confirm(ledger, number, time);
    return number;
}

const struct fact *ledger_find(const struct ledger *ledger, struct hash topic)
{
    uint32_t number = number_of(ledger, topic);
    return number ? &ledger->facts.items[number - 1] : NULL;
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->numbers);
    vector_free(&ledger->facts);
    buffer_free(&ledger->packed);
}
