// The libraries that one replayed JIT runs: its own file, those that it is linked to, and those that it opens. No other
// JIT in the process shares one, and a change to their files in mid-run does not reach them.
//
// A library is loaded from its file, so that $ORIGIN works, and then detached from it. If another JIT has it already,
// a private copy is loaded instead. What the loader links by name cannot be copied, and sharing that is a failure.
#pragma once

#include "jitiface/jit/jit.h"

#include <time.h>

struct libraries {
    const char *path; // Of the JIT.
    VECTOR(struct library {
        const char *path;
        struct link_map *module;
        struct hash content;
    }) loaded; // System libraries are left out.

    VECTOR(struct hash) tried; // The contents of those that a trial run loaded.
    bool is_settled;           // The trial run is over, so `tried` is complete.
    bool has_untried;          // The JIT has since loaded others, so its `content` hash does not cover all its code.
    struct timespec opened;

    bool failed; // A library is shared, has changed or cannot be intercepted.
    struct error error;
    struct libraries *next; // Of all in the process.
};

// As `jit_open`, and sets the JIT's `libraries`.
bool jit_open_apart(struct jit *jit, const char *path, struct error *error);
// Another JIT of the same libraries, that has not been started. Where they are `failed`, it shares some of its state.
bool jit_open_again(struct jit *jit, const struct jit *original, struct error *error);

// Fails where `failed` is set, with its cause.
bool libraries_check(const struct libraries *libraries, struct error *error);

// After a trial run in a worker, the parent loads what the JIT opened there, and makes that part of its `content`.
void libraries_write(const struct jit *jit, struct buffer *out);
bool libraries_settle(struct jit *jit, struct reader *reader, struct error *error);

// The program must export a dlopen and a dlmopen that call these. `caller` is their return address.
void *libraries_dlopen(const void *caller, const char *name, int flags);
void *libraries_dlmopen(const void *caller, long space, const char *name, int flags);
