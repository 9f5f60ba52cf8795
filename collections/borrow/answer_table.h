// A hash table of what the runtime told one process. For each reduced key (see rules.h) it holds a "fact": the one
// answer and when that was seen, or else that there was more than one.
#pragma once

#include "jitiface/context/entry.h"

// A context's time is when its code was placed in the recorded process. This stands for an unknown one.
#define NO_TIME 0

struct fact {
    uint64_t reduced;           // The low half of its hash; `check` has more.
    uint64_t answer;            // A hash.
    uint64_t first, last;       // With no known time, `first` is above `last`.
    uint32_t example, conflict; // Offsets in `packed`, or 0: an entry that gave the answer, and one that did not.
    uint32_t check;
    uint16_t query;
};

// All zeroes is an empty one.
struct answer_table {
    uint32_t *numbers; // Of the facts, with open addressing. A `struct map` would take four times the room.
    size_t mask;
    VECTOR(struct fact) facts;
    struct buffer packed;
    uint32_t latest; // The last entry packed.
};

// These return the fact's number, from 1; or 0 where the key is new and the table is full.
uint32_t answer_table_add(struct answer_table *table, struct hash reduced, uint64_t answer, const struct entry *entry,
                          uint64_t time);
uint32_t answer_table_add_conflict(struct answer_table *table, struct hash reduced, const struct entry *entry);
// Adds the key even to a full table, since its absence would mean something. Give it an answer or a conflict next.
struct hash answer_table_reserve(struct answer_table *table, struct hash reduced, uint16_t query);
// The fact's answer was seen once more.
void answer_table_confirm(struct answer_table *table, uint32_t number, uint64_t time);

// NULL for a key that never came up.
const struct fact *answer_table_find(const struct answer_table *table, struct hash reduced);
// Unpacks a fact's `example` or `conflict`.
struct entry *answer_table_entry(const struct answer_table *table, uint32_t offset, struct arena *arena);

size_t answer_table_size(const struct answer_table *table);
void answer_table_free(struct answer_table *table);
