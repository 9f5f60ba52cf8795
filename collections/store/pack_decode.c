// Decodes a pack. It needs no description, and checks every number that it reads.
#include "collections/store/pack.h"

#include "collections/store/pack_format.h"

#include <zstd.h>

struct column {
    struct reader first, rest;
    uint64_t last;
};

struct shape {
    struct entry header;
    VECTOR(struct word_code) codes;
};

struct decoder {
    struct pack *pack;
    size_t query_count;
    struct reader fixed[FIXED_STREAMS];
    struct column *columns;
    uint64_t column_count, list_count;
    VECTOR(struct shape) shapes;
    VECTOR(uint64_t) dictionaries[DICTIONARIES];
    uint64_t *next, *end; // In `pack->words`.
};

static inline uint64_t take_number(struct column *column)
{
    uint64_t first = reader_byte(&column->first);
    return first < 0x80 ? first : (first & 0x7f) | reader_varint(&column->rest) << 7;
}

static bool read_shape(struct decoder *decoder)
{
    size_t size;
    const void *bytes = reader_sized(&decoder->fixed[STREAM_SHAPES], &size);
    struct reader reader = reader_of(bytes, size);
    uint64_t query = reader_varint(&reader), status = reader_varint(&reader);
    struct shape shape = {
        .header = {.query = (uint16_t)query, .status = (uint16_t)status, .from_ask = reader_varint(&reader)}};
    bool valid = query < decoder->query_count && status <= ENTRY_UNDESCRIBED;
    while (valid && reader_left(&reader)) {
        uint8_t origin = reader_byte(&reader);
        uint8_t a = origin != ORIGIN_NUMBER && origin != ORIGIN_KEY_END ? reader_byte(&reader) : 0;
        uint64_t b = origin == ORIGIN_COPY || origin == ORIGIN_NEAR ? reader_varint(&reader) : 0;
        uint64_t column = origin > ORIGIN_COPY && origin != ORIGIN_KEY_END ? reader_varint(&reader) : 0;
        valid = origin < ORIGIN_COUNT && b <= UINT16_MAX && column < decoder->column_count &&
                ((origin != ORIGIN_DELTA && origin != ORIGIN_KNOWN) || a < DICTIONARIES);
        arena_push(&decoder->pack->arena, &shape.codes, (struct word_code){origin, a, (uint16_t)b, (uint16_t)column});
    }
    arena_push(&decoder->pack->arena, &decoder->shapes, shape);
    return valid && !reader.failed;
}

// Returns the word after the array, or NULL. `room` is what may be used besides a word for each code.
static uint64_t *read_bytes(struct column *column, unsigned element_size, uint64_t *word, size_t *room)
{
    uint64_t count = take_number(column);
    const void *bytes = count <= MAX_PACK_BYTES ? reader_take(&column->rest, count * element_size) : NULL;
    size_t words = packed_words(count, element_size);
    if (!bytes || words > *room)
        return NULL;
    *room -= words;
    word[0] = count + 1;
    word[words] = 0;
    memcpy(word + 1, bytes, count * element_size);
    return word + 1 + words;
}

// `list[-1]` is the entry before this one, and there are `position` such.
static const struct entry *read_entry(struct decoder *decoder, const struct shape *shape, const struct entry **list,
                                      size_t position)
{
    size_t room = (size_t)(decoder->end - decoder->next),
           least = sizeof(struct entry) / sizeof(uint64_t) + shape->codes.count;
    if (least > room)
        return NULL;
    room -= least;
    struct entry *entry = (struct entry *)decoder->next;
    *entry = shape->header;
    uint64_t *word = entry->words;
    vector_each (code, &shape->codes) {
        struct column *column = &decoder->columns[code->column];
        if (code->origin == ORIGIN_CONSTANT) {
            *word++ = code->a;
        } else if (code->origin <= ORIGIN_NEAR) {
            const struct entry *source = code->a == 0 ? entry : code->a <= position ? list[-code->a] : NULL;
            if (!source || code->b >= (code->a ? source->key_words + source->answer_words : word - entry->words))
                return NULL;
            *word++ = source->words[code->b] + (code->origin == ORIGIN_NEAR ? unzigzag(take_number(column)) : 0);
        } else if (code->origin == ORIGIN_NUMBER) {
            *word++ = take_number(column);
        } else if (code->origin == ORIGIN_KNOWN) {
            uint64_t index = take_number(column);
            if (index >= decoder->dictionaries[code->a].count)
                return NULL;
            *word++ = decoder->dictionaries[code->a].items[index];
        } else if (code->origin == ORIGIN_DELTA) {
            *word++ = column->last += unzigzag(take_number(column));
            arena_push(&decoder->pack->arena, &decoder->dictionaries[code->a], column->last);
        } else if (code->origin == ORIGIN_KEY_END) {
            entry->key_words = (uint32_t)(word - entry->words);
        } else if (!(word = read_bytes(column, code->a, word, &room))) {
            return NULL;
        }
    }
    entry->answer_words = (uint32_t)(word - entry->words) - entry->key_words;
    entry_rehash(entry);
    decoder->next = word;
    return entry;
}

// Returns the entry's number, from 1, or 0.
static uint32_t read_reference(struct decoder *decoder, uint32_t previous, const struct entry **list, size_t position)
{
    struct pack *pack = decoder->pack;
    uint64_t reference = reader_varint(&decoder->fixed[STREAM_REFERENCES]);
    if (reference == REFERENCE_SUCCESSOR)
        return pack->successors.items[previous];
    if (reference == REFERENCE_EARLIER) {
        uint64_t index = take_number(&decoder->columns[0]);
        return index < pack->entries.count ? (uint32_t)index + 1 : 0;
    }
    if (reference == REFERENCE_NEW_SHAPE && !read_shape(decoder))
        return 0;
    uint64_t shape = reference == REFERENCE_NEW_SHAPE ? decoder->shapes.count - 1 : reference - REFERENCE_SHAPE;
    const struct entry *entry =
        shape < decoder->shapes.count ? read_entry(decoder, &decoder->shapes.items[shape], list, position) : NULL;
    if (!entry)
        return 0;
    vector_push(&pack->entries, entry);
    vector_push(&pack->successors, 0);
    return (uint32_t)pack->entries.count;
}

static bool read_context(struct decoder *decoder, struct context context)
{
    struct reader *heads = &decoder->fixed[STREAM_HEADS];
    uint64_t added = reader_varint(heads);
    context.own_count = (uint32_t)(context.count - added);
    context.flags = (uint32_t)reader_varint(heads);
    context.tier = (uint32_t)reader_varint(heads);
    context.handle_megabytes = (uint32_t)reader_varint(heads);
    context.recorded.outcome = (uint32_t)reader_varint(heads);
    context.recorded.result = (uint32_t)reader_varint(heads);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        context.recorded.metrics[i] = (uint32_t)reader_varint(heads);
    reader_copy(&decoder->fixed[STREAM_DIGESTS], &context.recorded.digest, sizeof context.recorded.digest);
    vector_push(&decoder->pack->contexts, context);
    return added < context.count && context.tier < TIER_COUNT && context.recorded.outcome <= OUTCOME_UNKNOWN &&
           context.entries[0]->query == context.process->interface->request->index;
}

static bool read_list(struct decoder *decoder, const struct process *process)
{
    struct pack *pack = decoder->pack;
    uint64_t head = reader_varint(&decoder->fixed[STREAM_HEADS]), count = head / 2;
    if (decoder->fixed[STREAM_HEADS].failed || count > pack->lists.capacity - pack->lists.count)
        return false;
    const struct entry **list = pack->lists.items + pack->lists.count;
    pack->lists.count += count;
    for (uint32_t position = 0, previous = 0; position < count; position++) {
        uint32_t number = read_reference(decoder, previous, list + position, position);
        if (!number)
            return false;
        list[position] = pack->entries.items[number - 1];
        pack->successors.items[previous] = previous ? number : 0;
        previous = number;
    }
    return head % 2 == 0 ||
           read_context(decoder, (struct context){.process = process, .entries = list, .count = (uint32_t)count});
}

static struct reader *stream_at(struct decoder *decoder, size_t index)
{
    if (index < FIXED_STREAMS)
        return &decoder->fixed[index];
    struct column *column = &decoder->columns[(index - FIXED_STREAMS) / 2];
    return (index - FIXED_STREAMS) % 2 ? &column->rest : &column->first;
}

static bool read_head(struct decoder *decoder)
{
    struct pack *pack = decoder->pack;
    struct reader reader = reader_of(pack->streams.bytes, pack->streams.size);
    decoder->list_count = reader_varint(&reader);
    uint64_t reference_count = reader_varint(&reader), entry_count = reader_varint(&reader);
    uint64_t entry_bytes = reader_varint(&reader);
    decoder->column_count = reader_varint(&reader);
    if (reference_count > pack->streams.size || entry_count > reference_count || entry_bytes > MAX_PACK_BYTES ||
        !decoder->column_count || decoder->column_count > MAX_COLUMNS)
        return false;
    vector_reserve(&pack->lists, reference_count + 1);
    vector_reserve(&pack->entries, entry_count);
    vector_push(&pack->successors, 0); // Nothing is known to begin a list.
    // A shape's mark for the end of its key is counted as a word, too.
    decoder->next = buffer_extend(&pack->words, entry_bytes + sizeof(uint64_t));
    decoder->end = decoder->next + entry_bytes / sizeof(uint64_t) + 1;

    decoder->columns = arena_new(&pack->arena, struct column, decoder->column_count);
    size_t stream_count = FIXED_STREAMS + 2 * decoder->column_count;
    uint64_t *sizes = arena_new(&pack->arena, uint64_t, stream_count);
    for (size_t i = 0; i < stream_count; i++)
        sizes[i] = reader_varint(&reader);
    for (size_t i = 0; i < stream_count && !reader.failed; i++) {
        const void *bytes = reader_take(&reader, sizes[i]);
        *stream_at(decoder, i) = reader_of(bytes, bytes ? sizes[i] : 0);
    }
    return !reader.failed;
}

static bool read_streams(struct decoder *decoder, const struct process *process)
{
    if (!read_head(decoder))
        return false;
    for (uint64_t i = 0; i < decoder->list_count; i++)
        if (!read_list(decoder, process))
            return false;
    for (size_t i = 0; i < FIXED_STREAMS + 2 * decoder->column_count; i++)
        if (stream_at(decoder, i)->failed || reader_left(stream_at(decoder, i)))
            return false;
    return true;
}

bool pack_decode(struct pack *pack, const struct process *process, const void *data, size_t size, struct error *error)
{
    pack->contexts.count = pack->entries.count = pack->lists.count = pack->successors.count = 0;
    pack->streams.size = pack->words.size = 0;
    arena_reset(&pack->arena);
    unsigned long long plain_size = ZSTD_getFrameContentSize(data, size);
    struct decoder decoder = {.pack = pack, .query_count = process->interface->queries.count};
    if (plain_size <= MAX_PACK_BYTES &&
        ZSTD_decompress(buffer_extend(&pack->streams, plain_size), plain_size, data, size) == plain_size &&
        read_streams(&decoder, process))
        return true;
    pack->contexts.count = pack->entries.count = 0;
    return fail(error, "its data cannot be decoded");
}

void pack_free(struct pack *pack)
{
    vector_free(&pack->contexts);
    vector_free(&pack->entries);
    vector_free(&pack->lists);
    vector_free(&pack->successors);
    buffer_free(&pack->streams);
    buffer_free(&pack->words);
    arena_free(&pack->arena);
}
