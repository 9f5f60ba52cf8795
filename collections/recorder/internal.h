// Records one compile: its state, and the functions that the recorder's files share.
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

// The handlers of a recording's `object` and `namer`. They pass queries to the runtime, and add them to the context.
uint64_t recording_handle_call(struct object *self, uint64_t *frame, unsigned slot);
bool recording_ask_for_name(struct namer *namer, const struct query *query, uint64_t *frame);

// Adds the request and the method's short name to a new context. `frame` is that of compileMethod.
void recording_ask_before_compile(struct recording *recording, const uint64_t *frame);

// For queries that are not the recorded JIT's own. The runtime may throw, so this calls runWithErrorTrap.
void runtime_run_trapped(const struct recording *recording, void (*function)(void *), void *argument);
// The same, inside `recording_try`.
void recording_run_trapped(struct recording *recording, void (*function)(void *), void *argument);
// Asks the runtime only if the context has no answer yet. Returns false for a missing query, where the context's
// answer is a throw, and where a mark hides the answer.
bool recording_ask(struct recording *recording, const struct query *query, uint64_t *frame);
// Asks, and leaves the answer out of the context. A missing query gives 0.
uint64_t recording_peek(struct recording *recording, const struct query *query, uint64_t *frame);
// The frame of a call with these arguments.
#define ARGUMENTS(...) ((uint64_t[1 + REGISTER_ARGUMENTS]){0, __VA_ARGS__})
// Keeps the query and the answer that the frame holds, without asking.
void recording_keep(struct recording *recording, const struct query *query, uint64_t *frame);
// Asks for the names of the output's inlinees, and of the addresses in the entries from `first` on.
void recording_ask_names(struct recording *recording, size_t first, const struct output *output);

// The length of a class's GC layout follows from the target and the class's size. Asks for those that the JIT has not.
void ask_before_gc_layout(struct recording *recording, uint64_t class);
// After the compile, makes queries that borrowing and other JITs need. None of them runs any of the program's code.
void ask_extra_queries(struct recording *recording);

// The JITs of `record -with`; or NULL where the recording has none. Call it once for a recorded JIT, after its settings
// are known.
struct extra_jits *extra_jits_plan(struct recorded_jit *jit);
// Once the recorded JIT has made its code, compiles the method with each of them, to add their queries to the context.
void extra_jits_compile(struct extra_jits *extras, struct recording *recording);

// Runs the function so that a failed allocation does not end the recorded program, but leaves the function by longjmp
// and returns false. What it was changing can then only be freed. The jump must not pass the runtime's frames, so
// whatever the runtime or a JIT calls back needs its own call.
bool run_while_memory_lasts(void (*function)(void *), void *argument);

// A jump from a signal handler leaves those calls unfinished. These two let its target put that right.
void *recovery_save(void);
void recovery_restore(void *const *saved);
