// The other end of the spool: gives back what recorded processes wrote, however they ended.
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

    uint64_t lost;                 // Contexts that were cut short, or that the recorder could not write.
    VECTOR(const char *) problems; // Why some JIT was not recorded, or not to its end.
    VECTOR(const char *) finished_files;
    VECTOR(struct interface *) interfaces;
    struct arena arena;
};

// Bytes in the segments that are complete.
uint64_t spool_backlog(const char *folder);

// Reads the complete segments; or, with `everything`, the others and the journals too. Processes come in the order that
// they started.
bool spool_read(struct spool_reader *reader, bool everything, struct error *error);
// Call once what was read is safely stored.
void spool_remove_read_files(struct spool_reader *reader);
void spool_reader_free(struct spool_reader *reader);
