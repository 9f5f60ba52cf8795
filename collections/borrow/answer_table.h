// What a process was told: for each topic, its one answer and when that was seen, or that it had more than one.
#pragma once

#include "jitiface/context/entry.h"

// Times are those of placements. This one is not known.
#define NO_TIME 0

struct fact {
    uint64_t topic;          // A hash; `check` has more of it.
    uint64_t answer;         // A hash.
    uint64_t first, last;    // With no known time, `first` is above `last`.
    uint32_t witness, rival; // Packed entries, or 0: the first to give the answer, and one that disputes it.
    uint32_t check;
    uint16_t query;
};

// All zeroes is an empty one.
struct ledger {
    uint32_t *numbers; // Of the facts, by topic, with open addressing. A `struct map` would take four times the room.
    size_t mask;
    VECTOR(struct fact) facts;
    struct buffer packed;
    uint32_t latest; // The last entry packed.
};

// These return the fact's number, from 1; or 0 where the topic is new and the ledger is full.
uint32_t ledger_note(struct ledger *ledger, struct hash topic, uint64_t answer, const struct entry *entry,
                     uint64_t time);
uint32_t ledger_dispute(struct ledger *ledger, struct hash topic, const struct entry *entry);
// Makes room even in a full ledger, for a topic whose absence means something. Note or dispute it next.
struct hash ledger_insist(struct ledger *ledger, struct hash topic, uint16_t query);
// The fact's answer was seen once more.
void ledger_confirm(struct ledger *ledger, uint32_t number, uint64_t time);

// NULL for a topic that never came up.
const struct fact *ledger_find(const struct ledger *ledger, struct hash topic);
// A fact's witness or rival.
struct entry *ledger_entry(const struct ledger *ledger, uint32_t place, struct arena *arena);

size_t ledger_size(const struct ledger *ledger);
void ledger_free(struct ledger *ledger);
