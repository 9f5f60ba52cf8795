// Holds the entries of a compile in progress in a mapped file, so that they outlive a crash. Entries never move.
#pragma once

#include "collections/spool/format.h"

enum {
    MAX_JOURNAL_VIEWS = 32,
};

struct journal {
    struct spooled_context *header; // In the last view.
    // Each maps more of the file than the one before, and only bytes that have disk behind them. Touching any others
    // would be SIGBUS.
    struct journal_view {
        void *start;
        size_t size;
    } views[MAX_JOURNAL_VIEWS];
    unsigned view_count;
    char *path;
};

// The most that this process may write to one file. Past it, the kernel would end the program.
size_t file_size_limit(void);

// Fails with errno set.
bool journal_open(struct journal *journal, const char *path);
void journal_close(struct journal *journal);

// Room for the next entry; or NULL, with errno set. That is E2BIG where the context is past its limit.
struct entry *journal_reserve(struct journal *journal, size_t size);

static inline void journal_commit(struct journal *journal, const struct entry *entry)
{
    __atomic_store_n(&journal->header->size, journal->header->size + (uint32_t)entry_size(entry), __ATOMIC_RELEASE);
}

// Drops the entries, and the address space that they needed.
void journal_clear(struct journal *journal);
