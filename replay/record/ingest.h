// Moves spooled contexts into a store.
#pragma once

#include "collections/spool/reader.h"

struct ingest {
    const char *store_path;
    uint64_t added, duplicates;
    uint64_t unfinished;  // Compiles that were only interrupted by the end of their process, and are not stored.
    uint64_t undescribed; // Contexts that called a method with no description.
    uint64_t lost;
    uint32_t stored; // In the store, after the last commit.
    bool has_problems;
};

// Stores the folder's complete segments, or everything in it, in one transaction. Prints why any JIT was not recorded.
// Where there is nothing to store, the store is not touched.
bool ingest_spool(struct ingest *ingest, const char *folder, bool everything, struct error *error);
