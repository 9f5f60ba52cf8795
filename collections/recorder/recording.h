// Records one compile.
#pragma once

#include "collections/recorder/recorded_jit.h"
#include "jitiface/capture/capture.h"
#include "jitiface/context/names.h"

// Two causes for dropping a context.
#define OUT_OF_MEMORY "the recorder ran out of memory"
#define CANNOT_WRITE "cannot write to the spool"

// What the recorder keeps track of while it passes queries on.
struct query_state {
    bool ahead_of_time, may_inline; // As the compile's flags say.
    struct address_range jit;       // Where the JIT's library is loaded.
    struct mark_notes marks;
    // Each pointer to one of a call's arguments that came back in an answer, with the number that stands for it.
    VECTOR(struct argument_pointer {
        uint64_t pointer;
        uint64_t number;
    }) argument_pointers;
    struct map non_collectible_classes; // Each is checked only once.
    struct map laid_out_classes;        // The vector types whose layouts have been asked for.
};

// A compile can start another on the same thread, so each takes one of these from the JIT's idle list.
struct recording {
    struct object object;
    struct namer namer;
    struct recorded_jit *jit;
    const struct interface *interface;
    void *runtime;
    struct journal journal;
    struct answers answers; // Each query's latest answer.
    VECTOR(const struct entry *) entries;
    struct buffer words, text;
    struct arena arena;
    struct capture capture;
    struct spooled_context spooled;
    const void *method_info; // The CORINFO_METHOD_INFO of the compile.
    uint64_t method;
    const char *loss; // Why the context could not be kept; or NULL.
    int loss_error;   // The errno that goes with that, or 0.
    bool out_of_memory;
    const uint64_t *forwarded; // The frame of the last call that the runtime has returned from.
    struct query_state state;
    struct recording *next_idle;
};

// Makes the runtime's call of compileMethod.
uint64_t record_compile(struct recorded_jit *jit, uint64_t *frame);

// Adds `recording->words`, which begin with the key, unless the query had this same answer the last time. NULL where
// there is no room.
const struct entry *recording_add_entry(struct recording *recording, struct key key, enum entry_status status);
// Drops the context. `cause` must stay valid until the compile ends.
void recording_lose(struct recording *recording, const char *cause);
// Runs the function, and drops the context if that runs out of memory. Does nothing once that has happened.
void recording_try(struct recording *recording, void (*function)(void *), void *argument);
// Tells `replay record` of something that happened to this method.
void recording_note(struct recording *recording, struct event event);
