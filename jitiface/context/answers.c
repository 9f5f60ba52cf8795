// The hash table of a compile's answers, with linear probing. It is sparse, as each wrong probe is a cache miss.
#include "jitiface/context/answers.h"

enum {
    CELLS_PER_ENTRY = 3,
    CACHE_LINE = 64,
    PREFETCHED_BYTES = 1024,
};

void answers_clear(struct answers *answers, uint32_t expected)
{
    uint32_t size = 64;
    while (size < CELLS_PER_ENTRY * expected)
        size *= 2;
    if (size > answers->capacity) {
        answers->capacity = size;
        answers->cells = reallocate(answers->cells, size, sizeof *answers->cells);
    }
    memset(answers->cells, 0, size * sizeof *answers->cells);
    answers->mask = size - 1;
    answers->count = 0;
}

static inline struct answer_cell *insert(struct answers *answers, const struct entry *entry)
{
    uint32_t at = entry->hash & answers->mask;
    while (answers->cells[at].entry)
        at = (at + 1) & answers->mask;
    answers->cells[at].entry = entry;
    answers->count++;
    return &answers->cells[at];
}

struct answer_cell *answers_add(struct answers *answers, const struct entry *entry)
{
    if (2 * answers->count > answers->mask) {
        struct answers old = *answers;
        *answers = (struct answers){.nexts = old.nexts};
        answers_clear(answers, old.count + 1);
        for (uint32_t i = 0; i <= old.mask; i++)
            if (old.cells[i].entry)
                *insert(answers, old.cells[i].entry) = old.cells[i];
        free(old.cells);
    }
    return insert(answers, entry);
}

static void chain_later_answers(struct answers *answers, const struct context *context)
{
    answers->nexts.count = 0;
    vector_reserve(&answers->nexts, context->count);
    for (uint32_t i = context->count - 1; i > 0; i--) {
        if (!context->entries[i]->from_ask)
            continue;
        struct answer_cell *cell = answers_find(answers, entry_key(context->entries[i]));
        answers->nexts.items[i] = cell->next;
        cell->next = cell->entry ? i : 0;
    }
}

void answers_load(struct answers *answers, const struct context *context)
{
    // The entries have left the caches since their pack was decoded. Fetched together, they cost a fraction of what
    // they would cost one query at a time.
    for (uint32_t i = 0; i < context->count; i++) {
        __builtin_prefetch(context->entries[i]);
        __builtin_prefetch((const char *)context->entries[i] + CACHE_LINE - sizeof(uint64_t));
    }
    answers_clear(answers, context->count);
    for (uint32_t i = 0; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        for (size_t offset = CACHE_LINE; offset < MIN(entry_size(entry), PREFETCHED_BYTES); offset += CACHE_LINE)
            __builtin_prefetch((const char *)entry + offset + CACHE_LINE - sizeof(uint64_t));
        if (!entry->from_ask)
            insert(answers, entry);
    }
    if (context->flags & CONTEXT_AMBIGUOUS)
        chain_later_answers(answers, context);
}

void answers_free(struct answers *answers)
{
    free(answers->cells);
    vector_free(&answers->nexts);
    *answers = (struct answers){0};
}
