// The hash table that finds a key's answer during one compile. All zeroes is an empty one, and it can be reused.
#pragma once

#include "jitiface/context/context.h"

struct answer_cell {
    const struct entry *entry; // NULL in a free cell.
    uint32_t asks;
    uint32_t next; // The index in the context of the answer that the query got after this one, or 0.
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

// The cell of a query with a plain key and a plain answer, if the first place to look holds its answer; or else NULL.
// This has no loop and hardly a branch, since the JIT evicts our entries from the branch predictors.
static inline struct answer_cell *answers_find_quickly(const struct answers *answers, const struct query *query,
                                                       const uint64_t *frame)
{
    uint64_t a = frame[1] & query->masks[0], b = frame[2] & query->masks[1], c = frame[3] & query->masks[2];
    uint32_t hash = key_hash(query->index, key_hash_term(a, 0) + key_hash_term(b, 1) + key_hash_term(c, 2));
    struct answer_cell *cell = &answers->cells[hash & answers->mask];
    const struct entry *entry = cell->entry;
    unsigned count = query->parameter_count;
    if (!entry || (entry->query ^ query->index) | (entry->key_words ^ count) | (entry->answer_words ^ 1))
        return NULL;
    uint64_t difference = ((entry->words[0] & query->masks[0]) ^ a) |
                          ((entry->words[MIN(1, count)] & query->masks[1]) ^ b) |
                          ((entry->words[MIN(2, count)] & query->masks[2]) ^ c);
    return difference ? NULL : cell;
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
