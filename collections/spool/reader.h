// Reads the spool: gives back the contexts that recorded processes wrote, however those processes ended.
#pragma once

#include "collections/spool/format.h"

struct spooled {
    struct context *context; // Valid during the call. An unfinished one has OUTCOME_UNKNOWN.
    const char *jit_path;
    uint64_t address, time;
};

struct spool_reader {
    const char *folder;
    // Takes one context. Failing stops the reading.
    bool (*take)(void *state, const struct spooled *spooled, struct error *error);
    void *state;

    // Neither counts a context that is cut off by the end of its segment. The status does, if it was written whole.
    uint64_t found;           // Contexts in the segments, sound or not.
    uint64_t lost;            // Contexts that were damaged.
    word_list problems;       // Why some JIT was not recorded.
    VECTOR(uint32_t) running; // The processes that have not ended.
    VECTOR(const char *) finished_files;
    VECTOR(struct interface *) interfaces;
    struct arena arena;
};

// Bytes in the segments that are complete.
uint64_t spool_backlog(const char *folder);

// Reads the complete segments; or, with `everything`, the others and the journals of the processes that have ended.
// Processes come in the order that they started.
bool spool_read(struct spool_reader *reader, bool everything, struct error *error);
// Call once what was read is safely stored.
void spool_remove_read_files(struct spool_reader *reader);
void spool_reader_free(struct spool_reader *reader);
