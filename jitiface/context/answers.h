// The table that finds a question's answer during one compile. All zeroes is an empty one, and it can be reused.
#pragma once

#include "jitiface/context/context.h"

struct answer_cell {
    const struct entry *entry; // NULL in a free cell.
    uint32_t asks;
    uint32_t next; // The index in the context of the answer that the question got after this one, or 0.
};

struct answers {
    struct answer_cell *cells;
    uint32_t mask, count, capacity;
    VECTOR(uint32_t) nexts; // For each entry of the context, its own `next`.
};

// Empties the table, with room for about this many.
void answers_clear(struct answers *answers, uint32_t expected);
// Fills it with a context's first answers, chained to any later ones.
void answers_load(struct answers *answers, const struct context *context);
// Adds an entry whose key is not there yet. Earlier cells may move.
struct answer_cell *answers_add(struct answers *answers, const struct entry *entry);
void answers_free(struct answers *answers);

// The key's cell, or a free one.
static inline struct answer_cell *answers_find(const struct answers *answers, struct key key)
{
    for (uint32_t at = key.hash;; at++) {
        struct answer_cell *cell = &answers->cells[at & answers->mask];
        if (!cell->entry || entry_has_key(cell->entry, key))
            return cell;
    }
}

// Counts one more ask, and gives the answer that the recorded compile got at that ask.
static inline const struct entry *answers_take_in_order(const struct answers *answers, const struct context *context,
                                                        struct answer_cell *cell)
{
    if (cell->next && context->entries[cell->next]->from_ask <= cell->asks) {
        cell->entry = context->entries[cell->next];
        cell->next = answers->nexts.items[cell->next];
    }
    cell->asks++;
    return cell->entry;
}
