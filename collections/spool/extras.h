// The extra compiles of a recording. `replay record` puts their plan in the spool, and recorders tell there what became
// of them.
#pragma once

#include "jitiface/settings.h"

enum {
    MAX_EXTRAS = 32,
};

struct extra_plan {
    double timeout; // In seconds of CPU time, for one compile.
    VECTOR(struct planned_extra {
        const char *jit; // An absolute path; or NULL for the recording JIT.
        struct settings settings;
    }) extras;
};

enum extra_event {
    // Once in a process.
    EXTRA_STARTED,
    EXTRA_UNFIT, // It is of another release than the process's JIT, or did not load or start there.
    EXTRA_AHEAD_OF_TIME,
    EXTRA_GIVEN_UP,
    // Once for a method.
    EXTRA_SKIPPED,
    EXTRA_FAILED,
    EXTRA_EVENT_COUNT,
};

bool extra_plan_write(const struct extra_plan *plan, const char *folder, struct error *error);
// The plan is empty where the spool has none.
struct extra_plan extra_plan_read(const char *folder, struct arena *arena);

void extra_event_write(const char *folder, size_t extra, enum extra_event event);
// Adds to the counts.
void extra_events_read(const char *folder, uint64_t counts[MAX_EXTRAS][EXTRA_EVENT_COUNT]);
