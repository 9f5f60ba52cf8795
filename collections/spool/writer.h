// The recorder's end of the spool. Safe to call from any thread. A failure loses contexts, and never disturbs the
// program.
#pragma once

#include "collections/spool/journal.h"

#include <pthread.h>

struct spool_writer {
    pthread_mutex_t lock;
    const char *folder;
    struct spooled_process process;
    unsigned segment, journals;
    size_t segment_bytes;
    uint64_t lost;
    bool gone; // `replay record` has finished, though this process has not.
};

// `process` has everything but its identity.
void spool_writer_init(struct spool_writer *spool, const char *folder, struct spooled_process process);
// Writes, or rewrites, what is known of the process.
void spool_write_process(struct spool_writer *spool, const char *jit_path, const struct settings *settings);
bool spool_open_journal(struct spool_writer *spool, struct journal *journal);
// Moves the journal's entries to a segment.
void spool_write_context(struct spool_writer *spool, struct spooled_context context, struct journal *journal);
void spool_count_loss(struct spool_writer *spool);
