// Follows a plan over the memory of a call. plan.h gives the encoding.
#include "jitiface/context/marshal.h"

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

static inline uint64_t mask_of(const struct step *step)
{
    return UINT64_MAX >> (64 - (8U << step->code));
}

struct reading {
    const struct call *call;
    struct buffer *words;
    size_t step_count; // There is always room for a word for each step, so only arrays have to look.
};

// These return the place for the next word, or NULL.
static uint64_t *read_steps(const struct reading *reading, const struct step *step, size_t count, const uint8_t *base,
                            uint64_t *word);

static inline uint64_t *make_room(const struct reading *reading, size_t used, size_t more_words)
{
    struct buffer *words = reading->words;
    size_t more = (more_words + reading->step_count) * sizeof(uint64_t);
    words->size = used;
    if (words->capacity - used <= more)
        buffer_grow(words, more);
    return (uint64_t *)(words->bytes + used);
}

static inline size_t used_before(const struct reading *reading, const uint64_t *word)
{
    return (size_t)((const uint8_t *)word - reading->words->bytes);
}

static uint64_t *read_array(const struct reading *reading, const struct step *step, const uint8_t *base,
                            const uint8_t *array, uint64_t *word)
{
    uint64_t length = array_length(reading->call, step, base, array);
    const uint64_t most = MAX_ENTRY_WORDS * sizeof(uint64_t) / 2;
    if (length > most || length * step->size > most)
        return NULL;
    *word++ = length + 1;
    if (!step->body) {
        size_t packed = packed_words(length, step->size);
        word = make_room(reading, used_before(reading, word), packed);
        word[packed - 1] = 0;
        memcpy(word, array, length * step->size);
        return word + packed;
    }
    for (uint64_t i = 0; i < length && word; i++)
        word = read_steps(reading, step + 1, step->body, array + i * step->size,
                          make_room(reading, used_before(reading, word), 0));
    return word;
}

static uint64_t *read_steps(const struct reading *reading, const struct step *step, size_t count, const uint8_t *base,
                            uint64_t *word)
{
    for (const struct step *end = step + count; word && step < end;) {
        if (step->run) {
            for (const struct step *last = step + step->run; step < last; step++)
                *word++ = read_number(base + step->offset, sizeof *word) & mask_of(step);
            continue;
        }
        if (step->code <= STEP_VALUE8) {
            *word++ = read_number(base + step->offset, 1U << step->code);
        } else if (step->code == STEP_CONDITION) {
            if ((*word++ = (source_value(&step->source, reading->call->frame, base) == step->value) == step->equal))
                word = read_steps(reading, step + 1, step->body, base, word);
        } else {
            const uint8_t *pointee = as_pointer(read_number(base + step->offset, sizeof pointee));
            if (pointee && step->code != STEP_POINTEE)
                word = read_array(reading, step, base, pointee, word);
            else if ((*word++ = pointee != NULL) && step->body)
                word = read_steps(reading, step + 1, step->body, pointee, word);
        }
        step += 1 + step->body;
    }
    return word;
}

bool call_read(const struct call *call, const struct plan *plan, struct buffer *words)
{
    struct reading reading = {call, words, plan->count};
    uint64_t *end = read_steps(&reading, plan->items, plan->count, (const uint8_t *)call->frame,
                               make_room(&reading, words->size, 0));
    words->size = end ? used_before(&reading, end) : 0;
    return end && words->size <= MAX_ENTRY_WORDS * sizeof(uint64_t);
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
    for (const struct step *end = step + count; step < end;) {
        if (!word || writer->end - word < MAX(step->run, 1))
            return NULL;
        if (step->run) {
            for (const struct step *last = step + step->run; step < last; step++)
                write_number(base + step->offset, *word++, sizeof *word);
            continue;
        }
        uint8_t *place = base + step->offset;
        uint64_t value = *word++;
        if (step->code <= STEP_VALUE8)
            write_number(place, value, 1U << step->code);
        else if (step->code == STEP_ARRAY && !value)
            write_number(place, 0, sizeof(void *));
        else if (step->code == STEP_POINTEE && value)
            word = write_pointee(writer, step, place, word);
        else if (step->code == STEP_CONDITION && value)
            word = write_steps(writer, step + 1, step->body, base, word);
        else if (value)
            word = write_array(writer, step, base, word, value - 1);
        step += 1 + step->body;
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

struct entry *entry_of_words(struct key key, const uint64_t *answer, uint32_t answer_words, struct arena *arena)
{
    struct entry header = {key.hash, key.query, ENTRY_ANSWERED, key.count, answer_words, 0};
    struct entry *entry = arena_allocate(arena, 1, entry_size(&header));
    *entry = header;
    copy_bytes(entry->words, key.words, key.count * sizeof *key.words);
    copy_bytes(entry->words + key.count, answer, answer_words * sizeof *answer);
    return entry;
}

struct entry *entry_of_call(const struct call *call, struct arena *arena)
{
    LOCAL_BUFFER(words);
    struct key key;
    if (!call_key(call, &words, &key) || !call_read(call, &call->query->answer, &words))
        return NULL;
    key.words = (const uint64_t *)words.bytes;
    return entry_of_words(key, key.words + key.count, (uint32_t)(words.size / sizeof(uint64_t)) - key.count, arena);
}
