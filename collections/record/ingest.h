// Moves spooled contexts into a store.
#pragma once

#include "collections/record/spool_folder.h"
#include "collections/spool/reader.h"

struct ingest {
    const char *store_path;
    // Gives the signature of the JIT's failure in a compile that never finished; or NULL, where it was only
    // interrupted.
    const char *(*unfinished_failure)(const struct context *context, const char *jit_path, uint64_t megabytes,
                                      struct arena *arena);
    uint64_t megabytes; // For that.

    uint64_t added, duplicates;
    uint64_t unfinished;  // Compiles that the end of their process cut short and that do not fail again; not stored.
    uint64_t undescribed; // Contexts that called a method with no description.
    uint64_t lost;
    uint32_t stored;   // In the store, after the last commit.
    bool has_problems; // Some JIT ran unrecorded.
};

// Stores the folder's complete segments, or everything in it, in one transaction. With everything, also
// prints what was lost and why. Where there is nothing to store, the store is not touched.
bool ingest_spool(struct ingest *ingest, const struct spool_folder *folder, bool everything, struct error *error);
