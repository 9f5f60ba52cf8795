// The recorder's end of the spool. A function that fails sets errno, and never disturbs the program.
#pragma once

#include "collections/spool/format.h"
#include "collections/spool/status.h"

#include <pthread.h>

enum {
    MAX_JOURNAL_VIEWS = 32,
};

// Holds the entries of a compile in progress in a mapped file, so that they outlive a crash. Entries never move.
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

// A journal stays open until the process ends.
bool journal_open(struct journal *journal, const char *path);

// Room for the next entry; or NULL, with errno set. That is E2BIG where the context is past its limit.
struct entry *journal_reserve(struct journal *journal, size_t size);

static inline void journal_commit(struct journal *journal, const struct entry *entry)
{
    __atomic_store_n(&journal->header->size, journal->header->size + (uint32_t)entry_size(entry), __ATOMIC_RELEASE);
}

// Drops the entries, and the address space that they needed.
void journal_clear(struct journal *journal);

// Any thread may use it.
struct spool_writer {
    pthread_mutex_t lock;
    const char *folder;
    struct spool_status *status;
    struct spooled_process process;
    struct buffer process_text; // What follows that in its file.
    bool process_written;
    unsigned segment, journals;
    size_t segment_bytes;
};

// Gives the writer an identity and files of its own. Call it once `folder` and `status` are set, and again in the child
// of a fork.
void spool_writer_begin(struct spool_writer *spool);
// Writes, or rewrites, what is known of the process. After a failure, each context tries again.
bool spool_write_process(struct spool_writer *spool, const char *jit_path, const struct settings *settings);
bool spool_open_journal(struct spool_writer *spool, struct journal *journal);
// Copies the journal's entries to a segment.
bool spool_write_context(struct spool_writer *spool, struct spooled_context context, const struct journal *journal);
