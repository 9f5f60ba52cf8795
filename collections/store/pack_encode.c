// Encodes a pack. Only the decoder defines the format; the choices made here can change freely.
#include "collections/store/pack.h"

#include "collections/store/pack_format.h"
#include "jitiface/context/walk.h"

#include <zstd.h>

enum {
    FULL_BYTES = 12 << 20,
    ZSTD_LEVEL = 9,
    OWN_BLOCK_BYTES = 512, // A stream this long is worth entropy tables of its own.
    LOOK_WORDS = 48,
    SMALL = 1 << 12,
    NEAR = 32,
    DICTIONARIES = VALUE_ADDRESS + 1,
};

struct column {
    struct buffer first, rest;
    uint64_t kind, count, last;
};

struct pack_encoder {
    struct buffer fixed[FIXED_STREAMS];
    VECTOR(struct column) columns;
    struct map column_numbers, template_numbers, entry_numbers, dictionaries[DICTIONARIES];
    VECTOR(const struct entry *) entries;
    VECTOR(uint32_t) successors;
    VECTOR(const struct buffer *) templates;
    struct arena arena;
    uint64_t list_count, context_count, reference_count, entry_bytes;

    // Of the entry being encoded.
    const struct entry *const *list;
    uint32_t position;
    struct buffer codes, template;
};

struct pack_encoder *pack_encoder_new(void)
{
    return allocate_zeroed(1, sizeof(struct pack_encoder));
}

bool pack_is_full(const struct pack_encoder *encoder)
{
    return encoder->context_count >= MAX_PACK_CONTEXTS || encoder->entry_bytes >= FULL_BYTES ||
           encoder->columns.count >= MAX_COLUMNS / 2;
}

static uint32_t column_for(struct pack_encoder *encoder, uint64_t identity, uint64_t kind)
{
    uint64_t number = map_get(&encoder->column_numbers, identity);
    if (!number) {
        vector_push(&encoder->columns, (struct column){.kind = kind});
        map_put(&encoder->column_numbers, identity, number = encoder->columns.count);
    }
    return (uint32_t)number - 1;
}

static void put_number(struct column *column, uint64_t number)
{
    column->count++;
    buffer_byte(&column->first, (uint8_t)(number < 0x80 ? number : number | 0x80));
    if (number >= 0x80)
        buffer_varint(column->kind == COLUMN_BYTES ? &column->first : &column->rest, number >> 7);
}

static inline void put_code(struct pack_encoder *encoder, uint64_t source, uint64_t index, uint64_t addend)
{
    struct word_code code = {(uint16_t)source, (uint8_t)index, (uint8_t)addend};
    memcpy(buffer_extend(&encoder->codes, sizeof code), &code, sizeof code);
}

// Each step has a column of each kind.
static struct column *put_column_code(struct pack_encoder *encoder, const struct step *step, uint64_t kind)
{
    uint32_t column = column_for(encoder, as_word(step) * MAX_COLUMNS + kind, kind);
    bool bytes = kind == COLUMN_BYTES;
    put_code(encoder, WORDS_COLUMNS + column, bytes ? INDEX_BYTES : 0, bytes ? step->size : 0);
    return &encoder->columns.items[column];
}

// Refers to the latest word that this one exceeds by no more than `distance`, if there is one.
static bool put_copy(struct pack_encoder *encoder, const uint64_t *word, uint64_t distance, unsigned entries)
{
    for (uint32_t back = 0; back <= MIN(encoder->position, entries); back++) {
        const struct entry *entry = encoder->list[encoder->position - back];
        size_t count = back ? (size_t)entry->key_words + entry->answer_words : (size_t)(word - entry->words);
        for (uint32_t index = 0; index < MIN(count, LOOK_WORDS); index++) {
            if (*word - entry->words[index] <= distance) {
                put_code(encoder, WORDS_RECENT + back, index, *word - entry->words[index]);
                return true;
            }
        }
    }
    return false;
}

// The new values of each kind make up one column, which is also their dictionary.
static void put_wide_word(struct pack_encoder *encoder, const struct step *step, const uint64_t *word)
{
    bool tagged = step->kind == VALUE_CONTEXT && *word & 1;
    if (put_copy(encoder, word, tagged, WORDS_ZERO - 1) ||
        (step->kind == VALUE_CURSOR && put_copy(encoder, word, NEAR, 0)))
        return;
    // One handle turns up under several types.
    unsigned kind = tagged                                                      ? VALUE_CLASS
                    : step->kind == VALUE_CONTEXT || step->kind == VALUE_HANDLE ? VALUE_METHOD
                                                                                : step->kind;
    uint32_t dictionary = column_for(encoder, 1 + kind, COLUMN_DELTAS);
    uint64_t known = map_get(&encoder->dictionaries[kind], *word);
    if (known) {
        put_number(put_column_code(encoder, step, COLUMN_KNOWN + dictionary), known - 1);
        return;
    }
    struct column *column = &encoder->columns.items[dictionary];
    put_code(encoder, WORDS_COLUMNS + dictionary, 0, 0);
    put_number(column, zigzag(*word - column->last));
    column->last = *word;
    map_put(&encoder->dictionaries[kind], *word, column->count);
}

struct visiting {
    struct pack_encoder *encoder;
    const uint64_t *next; // A walk does not visit the words of conditions.
};

static void put_conditions(struct visiting *visiting, const uint64_t *end)
{
    for (; visiting->next < end; visiting->next++)
        put_code(visiting->encoder, WORDS_ZERO, 0, *visiting->next);
}

static void put_visit(void *state, const struct visit *visit)
{
    struct visiting *visiting = state;
    struct pack_encoder *encoder = visiting->encoder;
    if (visit->event == VISIT_CLOSE)
        return;
    put_conditions(visiting, visit->word);
    visiting->next++;
    const struct step *step = visit->step;
    if (visit->event == VISIT_BYTES) {
        struct column *column = put_column_code(encoder, step, COLUMN_BYTES);
        put_number(column, visit->size / step->size);
        buffer_append(&column->rest, visit->bytes, visit->size);
        visiting->next += packed_words(visit->size, 1);
    } else if (*visit->word <= 1 || (visit->event == VISIT_OPEN && *visit->word <= UINT8_MAX)) {
        put_code(encoder, WORDS_ZERO, 0, *visit->word);
    } else if (*visit->word < SMALL || visit->event == VISIT_OPEN) {
        put_number(put_column_code(encoder, step, COLUMN_NUMBERS), *visit->word);
    } else {
        put_wide_word(encoder, step, visit->word);
    }
}

static void put_new_entry(struct pack_encoder *encoder, const struct interface *interface, const struct entry *entry)
{
    struct buffer *template = &encoder->template;
    template->size = encoder->codes.size = 0;
    struct visiting visiting = {encoder, entry->words};
    entry_walk(interface, entry, PART_KEY, put_visit, &visiting);
    put_conditions(&visiting, entry_answer(entry));
    size_t key_size = encoder->codes.size;
    entry_walk(interface, entry, PART_ANSWER, put_visit, &visiting);
    put_conditions(&visiting, entry_answer(entry) + entry->answer_words);
    const uint64_t head[] = {entry->query, entry->status, entry->from_ask, key_size / sizeof(struct word_code),
                             (encoder->codes.size - key_size) / sizeof(struct word_code)};
    for (size_t i = 0; i < COUNT_OF(head); i++)
        buffer_varint(template, head[i]);
    buffer_append(template, encoder->codes.bytes, encoder->codes.size);

    uint64_t hash = hash_bytes(template->bytes, template->size).low, number = map_get(&encoder->template_numbers, hash);
    const struct buffer *known = number ? encoder->templates.items[number - 1] : NULL;
    if (known && known->size == template->size && same_bytes(known->bytes, template->bytes, template->size)) {
        buffer_varint(&encoder->fixed[STREAM_REFERENCES], REFERENCE_TEMPLATE + number - 1);
        return;
    }
    struct buffer copy = {arena_copy(&encoder->arena, template->bytes, template->size), template->size, 0};
    vector_push(&encoder->templates, arena_copy(&encoder->arena, &copy, sizeof copy));
    map_put(&encoder->template_numbers, hash, encoder->templates.count);
    buffer_varint(&encoder->fixed[STREAM_REFERENCES], REFERENCE_NEW_TEMPLATE);
    buffer_append(&encoder->fixed[STREAM_TEMPLATES], template->bytes, template->size);
}

// From 1, or 0 where the pack does not hold it yet.
static uint32_t number_of(const struct pack_encoder *encoder, const struct entry *entry, uint64_t hash)
{
    uint64_t number = map_get(&encoder->entry_numbers, hash);
    const struct entry *known = number ? encoder->entries.items[number - 1] : NULL;
    return known && entry_size(known) == entry_size(entry) && same_bytes(known, entry, entry_size(entry))
               ? (uint32_t)number
               : 0;
}

static uint32_t put_entry(struct pack_encoder *encoder, const struct interface *interface, uint32_t previous)
{
    const struct entry *entry = encoder->list[encoder->position];
    uint64_t hash = hash_bytes(entry, entry_size(entry)).low;
    uint32_t number = number_of(encoder, entry, hash);
    if (!number) {
        put_new_entry(encoder, interface, entry);
        vector_push(&encoder->entries, entry_copy(entry, &encoder->arena));
        vector_push(&encoder->successors, 0);
        map_put(&encoder->entry_numbers, hash, number = (uint32_t)encoder->entries.count);
        encoder->entry_bytes += entry_size(entry);
    } else if (previous && encoder->successors.items[previous - 1] == number) {
        buffer_varint(&encoder->fixed[STREAM_REFERENCES], REFERENCE_SUCCESSOR);
    } else {
        buffer_varint(&encoder->fixed[STREAM_REFERENCES], REFERENCE_EARLIER);
        put_number(&encoder->columns.items[0], number - 1);
    }
    if (previous)
        encoder->successors.items[previous - 1] = number;
    return number;
}

static void put_list(struct pack_encoder *encoder, const struct interface *interface,
                     const struct entry *const *entries, uint32_t count, bool is_context)
{
    column_for(encoder, 0, COLUMN_NUMBERS); // Column 0 holds the numbers of earlier entries.
    buffer_varint(&encoder->fixed[STREAM_HEADS], 2 * (uint64_t)count + is_context);
    encoder->list_count++;
    encoder->reference_count += count;
    encoder->list = entries;
    uint32_t previous = 0;
    for (encoder->position = 0; encoder->position < count; encoder->position++)
        previous = put_entry(encoder, interface, previous);
}

void pack_add_context(struct pack_encoder *encoder, const struct context *context)
{
    put_list(encoder, context->process->interface, context->entries, context->count, true);
    encoder->context_count++;
    const struct summary *recorded = &context->recorded;
    const uint32_t head[] = {context->count - context->own_count, context->flags,    context->tier,
                             context->handle_megabytes,           recorded->outcome, recorded->result};
    for (size_t i = 0; i < COUNT_OF(head); i++)
        buffer_varint(&encoder->fixed[STREAM_HEADS], head[i]);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        buffer_varint(&encoder->fixed[STREAM_HEADS], recorded->metrics[i]);
    buffer_append(&encoder->fixed[STREAM_DIGESTS], &recorded->digest, sizeof recorded->digest);
}

void pack_add_borrowable_answers(struct pack_encoder *encoder, const struct interface *interface,
                                 const struct entry *const *entries, uint32_t count)
{
    VECTOR(const struct entry *) unseen = {0};
    for (uint32_t i = 0; i < count; i++)
        if (!number_of(encoder, entries[i], hash_bytes(entries[i], entry_size(entries[i])).low))
            vector_push(&unseen, entries[i]);
    put_list(encoder, interface, unseen.items, (uint32_t)unseen.count, false);
    vector_free(&unseen);
}

static void compress(ZSTD_CCtx *zstd, const struct buffer *stream, ZSTD_EndDirective directive, struct buffer *data)
{
    ZSTD_inBuffer input = {stream->bytes, stream->size, 0};
    for (size_t left = 1; left && !ZSTD_isError(left);) {
        size_t room = ZSTD_CStreamOutSize();
        ZSTD_outBuffer output = {buffer_extend(data, room), room, 0};
        left = ZSTD_compressStream2(zstd, &output, &input, directive);
        data->size -= room - output.pos;
        if (directive == ZSTD_e_continue && !ZSTD_isError(left))
            left = input.size - input.pos;
    }
}

static void write_pack(const struct pack_encoder *encoder, const struct buffer *const *streams, size_t count,
                       struct buffer *data)
{
    LOCAL_BUFFER(head);
    const uint64_t counts[] = {encoder->list_count, encoder->reference_count, encoder->entries.count,
                               encoder->entry_bytes, encoder->columns.count};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        buffer_varint(&head, counts[i]);
    vector_each (column, &encoder->columns) {
        buffer_varint(&head, column->kind);
        buffer_varint(&head, column->count);
    }
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        buffer_varint(&head, streams[i]->size);
        total += streams[i]->size;
    }
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(zstd, head.size + total);
    compress(zstd, &head, ZSTD_e_flush, data);
    for (size_t i = 0; i < count; i++) {
        bool ends_block =
            streams[i]->size >= OWN_BLOCK_BYTES || (i + 1 < count && streams[i + 1]->size >= OWN_BLOCK_BYTES);
        compress(zstd, streams[i], i + 1 == count ? ZSTD_e_end : ends_block ? ZSTD_e_flush : ZSTD_e_continue, data);
    }
    ZSTD_freeCCtx(zstd);
}

void pack_encoder_finish(struct pack_encoder *encoder, struct buffer *data)
{
    VECTOR(struct buffer *) streams = {0};
    for (size_t i = 0; i < FIXED_STREAMS; i++)
        vector_push(&streams, &encoder->fixed[i]);
    vector_each (column, &encoder->columns) {
        vector_push(&streams, &column->first);
        vector_push(&streams, &column->rest);
    }
    if (data)
        write_pack(encoder, (const struct buffer *const *)streams.items, streams.count, data);
    vector_each (stream, &streams)
        buffer_free(*stream);
    vector_free(&streams);
    for (size_t i = 0; i < DICTIONARIES; i++)
        map_free(&encoder->dictionaries[i]);
    map_free(&encoder->column_numbers);
    map_free(&encoder->template_numbers);
    map_free(&encoder->entry_numbers);
    vector_free(&encoder->columns);
    vector_free(&encoder->entries);
    vector_free(&encoder->successors);
    vector_free(&encoder->templates);
    buffer_free(&encoder->codes);
    buffer_free(&encoder->template);
    arena_free(&encoder->arena);
    free(encoder);
}
