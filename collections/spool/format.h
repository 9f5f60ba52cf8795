// The spool is a private folder that recorded processes write to and `replay record` reads. It never outlives one build
// of the two, so its structs are written as they lie in memory. ID stands for one JIT in one process.
//
//   GUID.description   From `replay record`: a description for the recorder to load.
//   extras.plan        From `replay record`, and extras.events back to it: see extras.h.
//   ID.process         A `struct spooled_process`, the JIT's path with a terminator, and its settings.
//   ID.N.contexts      Finished contexts: each a `struct spooled_context` and then its entries. Segment N is complete
//                      once a later one exists.
//   ID.N.journal       A `struct journal_header`, and the entries so far of a compile in progress.
//   ID.lost            Empty, so that a full disk can hold it. Its size counts the contexts that could not be spooled.
#pragma once

#include "jitiface/context/context.h"

// Names the folder, in the environment of the recorded program.
#define SPOOL_VARIABLE "REPLAY_SPOOL"

enum {
    SPOOL_MAGIC = 0x6c707301, // Change this with any struct here.
    SEGMENT_BYTES = 64 << 20,
    MAX_CONTEXT_BYTES = 256 << 20,
};

struct spooled_process {
    uint32_t magic, pid;
    struct hash identity, jit_hash;
    struct target target;
    char guid[GUID_TEXT_SIZE];
    uint8_t described; // If not, the JIT ran unrecorded.
};

struct spooled_context {
    uint32_t magic;
    uint32_t size; // Of the entries.
    uint32_t own_count, flags;
    struct summary summary;
    uint64_t address, time; // Where its hot code was placed, and when.
};

struct journal_header {
    uint64_t size; // Of the entries; 0 between compiles.
};
