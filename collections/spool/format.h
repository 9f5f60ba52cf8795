// The spool is a private folder that recorded processes write to and `replay record` reads. It never outlives one build
// of the two, so its structs are written as they lie in memory. ID stands for one JIT in one process.
//
//   GUID.description   From `replay record`: a description for the recorder to load.
//   extras.plan        From `replay record`: a `struct extra_plan`.
//   status             What went wrong: see status.h.
//   ID.process         A `struct spooled_process`, the JIT's path with a terminator, and its settings.
//   ID.N.contexts      Finished contexts: each a `struct spooled_context` and then its entries. Segment N is complete
//                      once a later one exists.
//   ID.N.journal       One context in the same form, as far as its compile has got; or one of size 0.
#pragma once

#include "jitiface/context/context.h"

enum {
    SPOOL_MAGIC = 0x6c707302, // Change this with any struct here.
    SEGMENT_BYTES = 64 << 20,
    MAX_CONTEXT_BYTES = 256 << 20,
    MAX_EXTRAS = 32,
};

struct spooled_process {
    uint32_t magic, pid;
    struct hash identity, jit_hash;
    struct target target;
    char guid[GUID_TEXT_SIZE];
    uint8_t described; // If not, the JIT ran unrecorded.
};

struct spooled_context {
    uint32_t magic; // 0 until the compile has finished. Until then, only `size` and `float_control` are set.
    uint32_t size;  // Of the entries.
    uint32_t own_count, flags;
    struct summary summary;
    uint64_t address, time; // Where its hot code was placed, and when.
    uint64_t float_control; // The bits in which that of the compiling thread differed from the default.
};

// The extra compiles that -with and -with-option ask for.
struct extra_plan {
    // Of one compile; 0 for no limit.
    struct extra_limits {
        uint64_t microseconds, bytes;
    } limits;
    VECTOR(struct planned_extra {
        const char *jit; // An absolute path; or NULL for the recording JIT.
        struct settings settings;
    }) extras;
};

bool extra_plan_write(const struct extra_plan *plan, const char *folder, struct error *error);
bool extra_plan_read(struct extra_plan *plan, const char *folder, struct arena *arena, struct error *error);
