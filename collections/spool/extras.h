// The plan of a recording's extra compiles, which `replay record` puts in the spool.
#pragma once

#include "jitiface/settings.h"

enum {
    MAX_EXTRAS = 32,
};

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
