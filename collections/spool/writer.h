// The recorder's end of the spool. Safe to call from any thread. A function that fails sets errno, and never disturbs
// the program.
#pragma once

#include "collections/spool/journal.h"
#include "collections/spool/status.h"

#include <pthread.h>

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
