// Records one compile.
#pragma once

#include "collections/recorder/recorded_jit.h"
#include "jitiface/capture/capture.h"
#include "jitiface/context/names.h"

// Two causes of a loss.
#define OUT_OF_MEMORY "the recorder ran out of memory"
#define CANNOT_WRITE "cannot write to the spool"

#define ON_LEAVING(function) __attribute__((cleanup(function)))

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
    const char *loss; // Why the context could not be kept; or NULL.
    int loss_error;   // The errno that goes with that, or 0.
    bool out_of_memory;
    const uint64_t *forwarded; // The frame of the last call that the runtime has returned from.
    struct ahead_state ahead;
    struct recording *next_idle;
};

// Makes the runtime's call of compileMethod.
uint64_t record_compile(struct recorded_jit *jit, uint64_t *frame);

// Adds `recording->words`, which begin with the key, unless the query had this same answer the last time. NULL where
// there is no room.
const struct entry *recording_add_entry(struct recording *recording, struct key key, enum entry_status status);
// Gives the context up. The cause must last until the compile ends.
void recording_lose(struct recording *recording, const char *cause);
// Runs the function, and gives the context up if that runs out of memory. Does nothing once that has happened.
void recording_try(struct recording *recording, void (*function)(void *), void *argument);
// Tells `replay record` of something that happened to this method.
void recording_note(struct recording *recording, struct event event);
