// Holds the entries of a compile in progress in a mapped file, so that they outlive a crash. Entries never move.
#pragma once

#include "collections/spool/format.h"

struct journal {
    struct journal_header *header;
    size_t reserved; // Bytes of the file that have disk behind them. Touching any others would be SIGBUS.
    char *path;
};

// Takes over the path.
bool journal_open(struct journal *journal, char *path);

// Room for the next entry, or NULL where the disk is full or the context is past its limit.
struct entry *journal_reserve(struct journal *journal, size_t size);

static inline void journal_commit(struct journal *journal, const struct entry *entry)
{
    __atomic_store_n(&journal->header->size, journal->header->size + entry_size(entry), __ATOMIC_RELEASE);
}
