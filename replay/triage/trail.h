// Follows a compile's calls, to tell afterwards how far it came. It lies in shared memory, and outlives the process.
#pragma once

#include "jitiface/context/names.h"
#include "jitiface/replayer/replayer.h"
#include "support/process/crash_state.h"

enum {
    TRAIL_CALLS = 8,
    TRAIL_LINE_BYTES = 200,
    MAX_INLINE_DEPTH = 64,
    MAX_BORROWED_WORDS = 2 * MAX_ENTRY_WORDS,
};

struct trail {
    const struct compilation *compilation; // Set while it follows one, and of use only in that process.
    uint64_t call_count;
    struct traced_call {
        char text[TRAIL_LINE_BYTES];
        uint64_t inlinee; // That it is about, or 0.
    } calls[TRAIL_CALLS]; // Call N, from 0, is at N % TRAIL_CALLS.

    unsigned phase, inlined_count, depth;
    struct open_inline {
        uint64_t method;
        bool is_importing; // Otherwise the JIT is only weighing the call.
    } inlines[MAX_INLINE_DEPTH];

    struct crash_state assertion; // The stack at an assert.
    size_t borrowed_count, borrowed_words;
    uint64_t borrowed[MAX_BORROWED_WORDS]; // Entries, one after another.
};

// NULL where there is no memory.
struct trail *trail_create(void);
void trail_free(struct trail *trail);

// Makes a new trail the observer of the compile that is to fill in `compilation`.
void trail_follow(struct trail *trail, struct replay_options *how, const struct compilation *compilation);
// How far the compile had come, and its last calls.
void trail_print(const struct trail *trail, struct context_names *names, struct buffer *out);
// The context, with the answers that the compile borrowed. They stay in the trail.
struct context trail_complete(const struct trail *trail, const struct context *context, struct arena *arena);
