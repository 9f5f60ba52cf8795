// An entry is one call of a query: its key, which is the arguments, and its answer, as the words that the query's plans
// define. It never changes once made, and many contexts may share it.
#pragma once

#include "jitiface/description/interface.h"

enum entry_status {
    ENTRY_ANSWERED,
    ENTRY_THREW,       // The runtime threw instead of answering.
    ENTRY_UNDESCRIBED, // The call was passed on unread, so it has no key and no answer.
};

enum {
    MAX_ENTRY_WORDS = 1 << 23,
};

struct entry {
    uint32_t hash; // Of the query and the key.
    uint16_t query;
    uint16_t status;
    uint32_t key_words, answer_words;
    uint64_t from_ask; // How often the query had been asked before it got this answer.
    uint64_t words[];  // The key, then the answer.
};

struct key {
    const uint64_t *words;
    uint32_t count;
    uint32_t hash;
    uint16_t query;
};

// A key's hash is a sum over its words, to which a zero adds nothing. So short keys can be hashed without a loop.
static inline uint64_t key_hash_term(uint64_t word, uint32_t position)
{
    return word * (0x9e3779b97f4a7c15U + position * 0x3c6ef372fe94f82aU);
}

static inline uint32_t key_hash(uint16_t query, uint64_t sum_of_terms)
{
    return (uint32_t)(((sum_of_terms >> 32 ^ sum_of_terms) + query) * 0xd6e8feb86659fd93U >> 32);
}

static inline struct key key_of_words(uint16_t query, const uint64_t *words, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += key_hash_term(words[i], i);
    return (struct key){words, count, key_hash(query, sum), query};
}

static inline struct key entry_key(const struct entry *entry)
{
    return (struct key){entry->words, entry->key_words, entry->hash, entry->query};
}

static inline bool entry_has_key(const struct entry *entry, struct key key)
{
    if (entry->hash != key.hash || entry->query != key.query || entry->key_words != key.count)
        return false;
    uint64_t difference = 0;
    for (uint32_t i = 0; i < key.count; i++)
        difference |= entry->words[i] ^ key.words[i];
    return difference == 0;
}

static inline const uint64_t *entry_answer(const struct entry *entry)
{
    return entry->words + entry->key_words;
}

static inline size_t entry_size(const struct entry *entry)
{
    return sizeof *entry + ((size_t)entry->key_words + entry->answer_words) * sizeof(uint64_t);
}

// A copy that may be edited. Call `entry_rehash` after changing its key.
static inline struct entry *entry_copy(const struct entry *entry, struct arena *arena)
{
    return arena_copy(arena, entry, entry_size(entry));
}

static inline void entry_rehash(struct entry *entry)
{
    entry->hash = key_of_words(entry->query, entry->words, entry->key_words).hash;
}
