// Follows a plan over the memory of a call. plan.h gives the encoding.
#include "jitiface/context/marshal.h"

#include "jitiface/context/lengths.h"

static uint64_t source_value(const struct source *source, const uint64_t *frame, const uint8_t *base)
{
    const uint8_t *place = (source->from == SOURCE_FIELD ? base : (const uint8_t *)frame) + source->offset;
    if (source->from == SOURCE_ARGUMENT_POINTEE)
        place = as_pointer(read_number(place, sizeof(void *)));
    return place ? read_number(place, source->width) : 0;
}

// A negative count means none.
static uint64_t source_count(const struct source *source, const uint64_t *frame, const uint8_t *base)
{
    uint64_t value = source_value(source, frame, base);
    return source->is_signed && value >> (8 * source->width - 1) ? 0 : value;
}

static uint64_t array_length(const struct call *call, const struct step *step, const uint8_t *base, const void *array)
{
    uint64_t length = step->source.from == SOURCE_TERMINATOR  ? strlen(array)
                      : step->source.from > SOURCE_TERMINATOR ? length_by_rule(call, &step->source, array)
                                                              : source_count(&step->source, call->frame, base);
    return step->limit.from ? MIN(length, source_count(&step->limit, call->frame, base)) : length;
}

static inline void put_word(struct buffer *words, uint64_t word)
{
    *(uint64_t *)buffer_extend(words, sizeof word) = word;
}

static bool read_steps(const struct call *call, const struct step *step, size_t count, const uint8_t *base,
                       struct buffer *words);

static bool read_array(const struct call *call, const struct step *step, const uint8_t *base, struct buffer *words)
{
    const uint8_t *array = as_pointer(read_number(base + step->offset, sizeof array));
    uint64_t length = array ? array_length(call, step, base, array) : 0;
    const uint64_t most = MAX_ENTRY_WORDS * sizeof(uint64_t) / 2;
    if (length > most || length * step->size > most)
        return false;
    put_word(words, array ? length + 1 : 0);
    if (array && !step->body) {
        size_t packed = packed_words(length, step->size);
        uint64_t *start = buffer_extend(words, packed * sizeof *start);
        start[packed - 1] = 0;
        memcpy(start, array, length * step->size);
        return true;
    }
    for (uint64_t i = 0; i < length; i++)
        if (!read_steps(call, step + 1, step->body, array + i * step->size, words))
            return false;
    return true;
}

static bool read_steps(const struct call *call, const struct step *step, size_t count, const uint8_t *base,
                       struct buffer *words)
{
    for (const struct step *end = step + count; step < end; step++) {
        const uint8_t *place = base + step->offset;
        if (step->code <= STEP_VALUE8) {
            put_word(words, read_number(place, 1U << step->code));
        } else if (step->code == STEP_CONDITION) {
            bool holds = (source_value(&step->source, call->frame, base) == step->value) == step->equal;
            put_word(words, holds);
            step += holds ? 0 : step->body;
        } else if (step->code == STEP_POINTEE) {
            const uint8_t *pointee = as_pointer(read_number(place, sizeof pointee));
            put_word(words, pointee != NULL);
            if (pointee && step->body && !read_steps(call, step + 1, step->body, pointee, words))
                return false;
            step += step->body;
        } else {
            if (!read_array(call, step, base, words))
                return false;
            step += step->body;
        }
    }
    return true;
}

bool call_read(const struct call *call, const struct plan *plan, struct buffer *words)
{
    return !plan->count || (read_steps(call, plan->items, plan->count, (const uint8_t *)call->frame, words) &&
                            words->size <= MAX_ENTRY_WORDS * sizeof(uint64_t));
}

static void clear_fields(const struct step *step, size_t count, uint8_t *base)
{
    for (const struct step *end = step + count; step < end; step += step->code == STEP_CONDITION ? 1 : 1 + step->body)
        if (step->code <= STEP_VALUE8 || step->code == STEP_ARRAY)
            memset(base + step->offset, 0, step->code == STEP_ARRAY ? sizeof(void *) : step->size);
}

void call_clear_outputs(const struct call *call)
{
    const struct plan *plan = &call->query->answer;
    for (size_t i = 0; i < plan->count; i += plan->items[i].code == STEP_CONDITION ? 1 : 1 + plan->items[i].body) {
        const struct step *step = &plan->items[i];
        uint8_t *pointee = step->code == STEP_POINTEE ? as_pointer(call->frame[step->offset / sizeof(uint64_t)]) : NULL;
        if (pointee && step->size)
            memset(pointee, 0, step->size);
        else if (pointee && step->written_only)
            clear_fields(step + 1, step->body, pointee);
    }
}

struct writer {
    const uint64_t *frame, *end;
    struct arena *arena;
};

// These return the word after the last that they used, or NULL.
static const uint64_t *write_steps(const struct writer *writer, const struct step *step, size_t count, uint8_t *base,
                                   const uint64_t *word);

static const uint64_t *write_array(const struct writer *writer, const struct step *step, uint8_t *base,
                                   const uint64_t *word, uint64_t length)
{
    size_t available = (size_t)(writer->end - word);
    size_t least_words = step->body ? length : packed_words(length, step->size);
    if (length > available * sizeof *word || least_words > available)
        return NULL;
    bool in_place = !step->body || (step->body == 1 && step[1].code == STEP_VALUE8 && step->size == sizeof *word);
    uint8_t *array;
    if (step->code == STEP_ARRAY) {
        array = in_place ? (uint8_t *)word : arena_allocate(writer->arena, length, step->size);
        memcpy(base + step->offset, &array, sizeof array);
    } else {
        array = as_pointer(read_number(base + step->offset, sizeof array));
        uint64_t room = step->limit.from ? source_count(&step->limit, writer->frame, base) : length;
        if (!array || length > room)
            return NULL;
        bool terminated = step->kind == VALUE_TEXT && step->size == 1 && length < room;
        if (in_place)
            memcpy(array, word, length * step->size + terminated);
    }
    if (in_place)
        return word + least_words;
    for (uint64_t i = 0; i < length && word; i++)
        word = write_steps(writer, step + 1, step->body, array + i * step->size, word);
    return word;
}

static const uint64_t *write_pointee(const struct writer *writer, const struct step *step, const uint8_t *place,
                                     const uint64_t *word)
{
    uint8_t *pointee = as_pointer(read_number(place, sizeof pointee));
    if (pointee && step->size)
        memset(pointee, 0, step->size);
    return pointee ? write_steps(writer, step + 1, step->body, pointee, word) : NULL;
}

static const uint64_t *write_steps(const struct writer *writer, const struct step *step, size_t count, uint8_t *base,
                                   const uint64_t *word)
{
    for (const struct step *end = step + count; step < end; step++) {
        if (!word || word == writer->end)
            return NULL;
        uint8_t *place = base + step->offset;
        uint64_t value = *word++;
        if (step->code == STEP_VALUE8) {
            memcpy(place, &value, 8);
        } else if (step->code == STEP_VALUE4) {
            memcpy(place, &value, 4);
        } else if (step->code == STEP_VALUE1) {
            memcpy(place, &value, 1);
        } else if (step->code == STEP_VALUE2) {
            memcpy(place, &value, 2);
        } else if (!value) {
            if (step->code == STEP_ARRAY)
                memcpy(place, &value, sizeof(void *));
            step += step->body;
        } else if (step->code != STEP_CONDITION) {
            word = step->code == STEP_POINTEE ? write_pointee(writer, step, place, word)
                                              : write_array(writer, step, base, word, value - 1);
            step += step->body;
        }
    }
    return word;
}

bool call_answer(const struct call *call, const struct entry *entry, struct arena *arena)
{
    const struct plan *plan = &call->query->answer;
    struct writer writer = {call->frame, entry_answer(entry) + entry->answer_words, arena};
    return !plan->count ||
           write_steps(&writer, plan->items, plan->count, (uint8_t *)call->frame, entry_answer(entry)) == writer.end;
}

struct entry *entry_of_call(const struct call *call, struct arena *arena)
{
    struct buffer words = {0};
    struct key key;
    struct entry *entry = NULL;
    if (call_key(call, &words, &key) && call_read(call, &call->query->answer, &words)) {
        entry = arena_allocate(arena, 1, sizeof *entry + words.size);
        *entry = (struct entry){key.hash, key.query, ENTRY_ANSWERED, key.count,
                                .answer_words = (uint32_t)(words.size / sizeof(uint64_t)) - key.count};
        copy_bytes(entry->words, words.bytes, words.size);
    }
    buffer_free(&words);
    return entry;
}
