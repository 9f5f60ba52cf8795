// What the audit module and the recorder know of each other.
#pragma once

#include "collections/spool/status.h"

enum {
    MAX_HOOKED_JITS = 16,
};

struct hooked_jit {
    const char *path;
    // The JIT's own entry points.
    void (*startup)(void *host);
    void *(*get_compiler)(void);

    const char *spool_folder;
    struct spool_status *status;
    const struct recorder_entry *recorder;
    struct recorded_jit *state; // The recorder's.
};

// The recorder exports one of these, named recorder_entry.
struct recorder_entry {
    void (*start)(struct hooked_jit *jit, void *host);
    void *(*get_compiler)(struct hooked_jit *jit);
};
