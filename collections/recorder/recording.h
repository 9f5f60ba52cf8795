// Records one compile.
#pragma once

#include "collections/recorder/recorded_jit.h"
#include "jitiface/capture.h"
#include "jitiface/context/names.h"

// A compile can start another on the same thread, so each takes one of these from the JIT's idle list.
struct recording {
    struct object object;
    struct namer namer;
    struct recorded_jit *jit;
    const struct interface *interface;
    void *runtime;
    struct journal journal;
    struct answers answers; // Each question's latest answer.
    VECTOR(const struct entry *) entries;
    struct buffer words, text;
    struct arena arena;
    struct capture capture;
    struct spooled_context spooled;
    uint64_t method;
    bool incomplete; // Something could not be kept, so the context is lost.
    VECTOR(struct marked_callee {
        uint64_t method;
        uint64_t can_inline; // What the runtime said just before the mark.
    }) marked_callees;
    struct map lasting_classes; // Those that are known not to be collectible.
    struct map laid_out_classes;
    struct recording *next_idle;
};

// Makes the runtime's call of compileMethod. `settings_asked` counts the settings that the JIT reads on this thread.
uint64_t record_compile(struct recorded_jit *jit, uint64_t *frame, const unsigned *settings_asked);

// For questions that are not the recorded JIT's own. The runtime may throw, so they must be asked under a trap.
void recording_run_trapped(struct recording *recording, void (*function)(void *), void *argument);
// Asks the runtime only if the context has no answer yet. Returns false where the context's answer is a throw.
bool recording_ask_again(struct recording *recording, const struct query *query, uint64_t *frame);
// Keeps the question and the answer that the frame holds, without asking.
void recording_keep(struct recording *recording, const struct query *query, uint64_t *frame);
// Asks for the names of the output's inlinees, and of the addresses in the entries from `first` on.
void recording_ask_names(struct recording *recording, size_t first, const struct output *output);

bool recording_is_ahead_of_time(const struct recording *recording);
