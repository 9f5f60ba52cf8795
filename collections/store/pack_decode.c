// Decodes a pack. It needs no description, and checks every number that it reads.
#include "collections/store/pack.h"

#include "collections/store/pack_format.h"

#include <zstd.h>

enum {
    HEADER_WORDS = sizeof(struct entry) / sizeof(uint64_t),
    RECENT = WORDS_ZERO,
    PREFETCH_WORDS = 8,
    SLACK_WORDS = UINT8_MAX + 1,
};

struct column {
    struct reader first, rest;
    uint64_t kind, count;
    const uint64_t *values;
};

struct entry_template {
    const uint8_t *codes;
    uint32_t key_codes, answer_codes;
    uint64_t from_ask;
    uint16_t query, status;
};

struct decoder {
    struct pack *pack;
    size_t query_count;
    struct reader fixed[FIXED_STREAMS];
    struct column *columns;
    uint64_t column_count, list_count;
    // Where each source's next word is. All lie in `pack->words`, and none can move on further than the entries do, so
    // no index can leave that memory, and none is checked.
    const uint64_t **sources;
    VECTOR(struct entry_template) templates;
    uint64_t *next, *end; // In `pack->words`.
};

static inline uint64_t take_value(struct decoder *decoder, uint64_t column)
{
    const uint64_t **next = &decoder->sources[WORDS_COLUMNS + column];
    return *next < decoder->columns[column].values + decoder->columns[column].count ? *(*next)++ : UINT64_MAX;
}

static inline struct word_code code_at(const uint8_t *codes, size_t index)
{
    struct word_code code;
    memcpy(&code, codes + index * sizeof code, sizeof code);
    return code;
}

static bool read_template(struct decoder *decoder)
{
    struct reader *reader = &decoder->fixed[STREAM_TEMPLATES];
    uint64_t query = reader_varint(reader), status = reader_varint(reader);
    struct entry_template template = {
        .query = (uint16_t)query, .status = (uint16_t)status, .from_ask = reader_varint(reader)};
    template.key_codes = (uint32_t)reader_varint(reader);
    template.answer_codes = (uint32_t)reader_varint(reader);
    template.codes =
        reader_take(reader, ((size_t) template.key_codes + template.answer_codes) * sizeof(struct word_code));
    arena_push(&decoder->pack->arena, &decoder->templates, template);
    bool valid = query < decoder->query_count && status <= ENTRY_UNDESCRIBED && !reader->failed;
    for (size_t i = 0; template.codes && i < (size_t) template.key_codes + template.answer_codes; i++)
        valid &= code_at(template.codes, i).source < WORDS_COLUMNS + decoder->column_count;
    return valid;
}

// These return the word after the last that they wrote, or NULL.
static uint64_t *read_bytes(struct decoder *decoder, struct word_code code, uint64_t *word, size_t words_to_leave)
{
    if (code.source < WORDS_COLUMNS || code.addend >= sizeof *word)
        return NULL;
    uint64_t count = take_value(decoder, code.source - WORDS_COLUMNS);
    struct reader *stream = &decoder->columns[code.source - WORDS_COLUMNS].rest;
    const void *bytes = count <= MAX_PACK_BYTES ? reader_take(stream, count * code.addend) : NULL;
    size_t words = packed_words(count, code.addend);
    if (!bytes || 1 + words + words_to_leave > (size_t)(decoder->end - word))
        return NULL;
    word[0] = count + 1;
    word[words] = 0;
    memcpy(word + 1, bytes, count * code.addend);
    return word + 1 + words;
}

__attribute__((always_inline)) static inline uint64_t *read_words(struct decoder *decoder, const uint8_t *codes,
                                                                  size_t count, uint64_t *word)
{
    if (count > (size_t)(decoder->end - word))
        return NULL;
    const uint64_t **sources = decoder->sources;
    for (size_t i = 0; i < count; i++) {
        struct word_code code = code_at(codes, i);
        if (code.index == INDEX_BYTES) {
            if (!(word = read_bytes(decoder, code, word, count - i - 1)))
                return NULL;
            continue;
        }
        const uint64_t *next = sources[code.source];
        __builtin_prefetch(next + PREFETCH_WORDS); // There are too many columns for the processor to follow.
        *word++ = next[code.index] + code.addend;
        sources[code.source] = next + (code.source >= WORDS_COLUMNS);
    }
    return word;
}

static const struct entry *read_entry(struct decoder *decoder, const struct entry_template *template)
{
    if (decoder->end - decoder->next < HEADER_WORDS)
        return NULL;
    struct entry *entry = (struct entry *)decoder->next;
    decoder->sources[WORDS_RECENT] = entry->words;
    uint64_t *answer = read_words(decoder, template->codes, template->key_codes, entry->words);
    const uint8_t *answer_codes = template->codes + template->key_codes * sizeof(struct word_code);
    uint64_t *end = answer ? read_words(decoder, answer_codes, template->answer_codes, answer) : NULL;
    if (!end)
        return NULL;
    *entry = (struct entry){0,
                            template->query,
                            template->status,
                            (uint32_t)(answer - entry->words),
                            (uint32_t)(end - answer),
                            template->from_ask};
    entry_rehash(entry);
    decoder->next = end;
    return entry;
}

// Returns the entry's number, from 1, or 0.
static uint32_t read_reference(struct decoder *decoder, uint32_t previous)
{
    struct pack *pack = decoder->pack;
    uint64_t reference = reader_varint(&decoder->fixed[STREAM_REFERENCES]);
    if (reference == REFERENCE_SUCCESSOR)
        return pack->successors.items[previous];
    if (reference == REFERENCE_EARLIER) {
        uint64_t index = take_value(decoder, 0);
        return index < pack->entries.count ? (uint32_t)index + 1 : 0;
    }
    if (reference == REFERENCE_NEW_TEMPLATE && !read_template(decoder))
        return 0;
    uint64_t template =
        reference == REFERENCE_NEW_TEMPLATE ? decoder->templates.count - 1 : reference - REFERENCE_TEMPLATE;
    const struct entry *entry =
        template <decoder->templates.count ? read_entry(decoder, &decoder->templates.items[template]) : NULL;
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
        uint32_t number = read_reference(decoder, previous);
        if (!number)
            return false;
        list[position] = pack->entries.items[number - 1];
        struct recent {
            const uint64_t *words[RECENT - 2];
        } older = *(struct recent *)&decoder->sources[WORDS_RECENT + 1];
        *(struct recent *)&decoder->sources[WORDS_RECENT + 2] = older;
        decoder->sources[WORDS_RECENT + 1] = list[position]->words;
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

static bool read_column(struct decoder *decoder, uint64_t number, uint64_t *values)
{
    struct column *column = &decoder->columns[number];
    struct reader first = column->first, rest = column->rest, *more = column->kind == COLUMN_BYTES ? &first : &rest;
    for (uint64_t i = 0; i < column->count; i++) {
        uint64_t byte = reader_byte(&first);
        values[i] = byte < 0x80 ? byte : (byte & 0x7f) | reader_varint(more) << 7;
    }
    column->first = first;
    column->rest = rest;
    column->values = values;
    decoder->sources[WORDS_COLUMNS + number] = values;
    for (uint64_t i = 0, last = 0; column->kind == COLUMN_DELTAS && i < column->count; i++)
        values[i] = last += unzigzag(values[i]);
    if (column->kind < COLUMN_KNOWN)
        return true;
    if (column->kind - COLUMN_KNOWN >= number)
        return false;
    const struct column *dictionary = &decoder->columns[column->kind - COLUMN_KNOWN];
    for (uint64_t i = 0; i < column->count; i++) {
        if (values[i] >= dictionary->count)
            return false;
        values[i] = dictionary->values[values[i]];
    }
    return true;
}

static bool find_streams(struct decoder *decoder, struct reader *reader)
{
    size_t stream_count = FIXED_STREAMS + 2 * decoder->column_count;
    uint64_t *sizes = arena_new(&decoder->pack->arena, uint64_t, stream_count);
    for (size_t i = 0; i < stream_count; i++)
        sizes[i] = reader_varint(reader);
    for (size_t i = 0; i < stream_count && !reader->failed; i++) {
        const void *bytes = reader_take(reader, sizes[i]);
        *stream_at(decoder, i) = reader_of(bytes, bytes ? sizes[i] : 0);
    }
    return !reader->failed;
}

static bool read_head(struct decoder *decoder)
{
    struct pack *pack = decoder->pack;
    struct reader reader = reader_of(pack->streams.bytes, pack->streams.size);
    decoder->list_count = reader_varint(&reader);
    uint64_t reference_count = reader_varint(&reader), entry_count = reader_varint(&reader);
    uint64_t entry_words = reader_varint(&reader) / sizeof(uint64_t), value_count = 0;
    decoder->column_count = reader_varint(&reader);
    if (reference_count > pack->streams.size || entry_count > reference_count ||
        entry_words > MAX_PACK_BYTES / sizeof(uint64_t) || !decoder->column_count ||
        decoder->column_count > MAX_COLUMNS)
        return false;
    decoder->columns = arena_new(&pack->arena, struct column, decoder->column_count);
    decoder->sources = arena_new(&pack->arena, const uint64_t *, WORDS_COLUMNS + decoder->column_count);
    for (uint64_t i = 0; i < decoder->column_count; i++) {
        decoder->columns[i].kind = reader_varint(&reader);
        decoder->columns[i].count = (uint32_t)reader_varint(&reader);
        value_count += decoder->columns[i].count;
    }
    if (value_count > pack->streams.size || !find_streams(decoder, &reader))
        return false;
    vector_reserve(&pack->lists, reference_count + 1);
    vector_reserve(&pack->entries, entry_count);
    vector_push(&pack->successors, 0); // Nothing is known to begin a list.
    decoder->next = buffer_extend(&pack->words, (1 + value_count + entry_words + SLACK_WORDS) * sizeof(uint64_t));
    for (size_t i = 0; i <= WORDS_ZERO; i++)
        decoder->sources[i] = decoder->next;
    *decoder->next++ = 0;
    for (uint64_t i = 0; i < decoder->column_count; decoder->next += decoder->columns[i++].count)
        if (!read_column(decoder, i, decoder->next))
            return false;
    decoder->end = decoder->next + entry_words;
    return true;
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

bool pack_has_borrowable_answers(const void *data, size_t size, uint32_t context_count)
{
    uint8_t head[sizeof(uint64_t)];
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_outBuffer out = {head, sizeof head, 0};
    if (stream)
        (void)ZSTD_decompressStream(stream, &out, &(ZSTD_inBuffer){data, size, 0});
    ZSTD_freeDStream(stream);
    struct reader reader = reader_of(head, out.pos);
    return reader_varint(&reader) != context_count || reader.failed; // The number of lists comes first.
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
