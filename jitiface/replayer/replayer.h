// Plays the runtime's part in one compile, from a context.
#pragma once

#include "jitiface/capture/capture.h"
#include "jitiface/context/marks.h"
#include "jitiface/jit/jit.h"

enum answer_order {
    // As they were given, so that the recording JIT makes the recorded code.
    ANSWERS_IN_ORDER,
    // Always the first, so that two JITs get the same answers however often each asks. An inlinee becomes "bad" when
    // this compile says so, and not before.
    ANSWERS_FIRST,
    // The same, and without those inherited marks whose marking contexts the collection lacks.
    ANSWERS_UNMARKED,
};

// A query that the context has no answer to.
struct unanswered {
    const struct context *context;
    const struct call *call;
    struct key key;
    struct arena *arena; // That of the compilation.
};

struct found_answer {
    enum {
        ANSWER_NONE,
        ANSWER_BORROWED,
        ANSWER_MADE_UP,
    } origin;
    const struct entry *entry; // It must last as long as the compilation. NULL where the source has filled in the call.
};

// The one way for answers to come from outside the context. Where it has none either, the description's default
// applies; and without one, the compile misses.
struct answer_source {
    struct found_answer (*find)(void *state, const struct unanswered *query); // Or NULL.
    void *state;
};

// Whether the description gives a default for this call.
bool has_default_answer(const struct context *context, const struct call *call);

struct replay_options {
    enum answer_order order;
    uint64_t rebase;                 // Added to the addresses of the code and data.
    const struct settings *settings; // The user's options.
    bool ignore_recorded_settings;
    uint32_t context_number;
    uint64_t garbage_seed; // See `struct host`.
    inherited_marks marks; // Not with ANSWERS_IN_ORDER. Any that is not listed stands.

    struct answer_source source;
    // Sees each call before it is answered. `entry` is the answer that it will get, or NULL. May be NULL itself.
    void (*observe)(void *observer, const struct call *call, const struct entry *entry);
    void *observer;
};

static inline struct setting_sources replay_sources(const struct replay_options *how, const struct context *context)
{
    return (struct setting_sources){how->settings, how->ignore_recorded_settings ? NULL : &context->process->settings};
}

// Why a query had no answer.
enum miss_kind {
    MISS_UNRECORDED,
    MISS_UNFINISHED,   // The same, where the recording has no code, and so no extra compile has followed it.
    MISS_UNUSABLE,     // The recorded answer does not fit the call, or the call cannot be replayed.
    MISS_VECTOR_WIDTH, // Vector<T> was recorded wider than the instruction sets now allow.
};

struct compilation {
    struct summary summary; // Without the digest.
    struct output output;
    const char *failure; // The missing question, the assert's text, or what else went wrong.
    struct key missed;   // Where the outcome is a miss.
    enum miss_kind miss_kind;
    VECTOR(const struct entry *) added; // From the source.
    mark_uses marks;
    uint32_t borrowed, made_up; // Counts of answers.
    bool read_settings;         // The JIT read a setting during the compile, not just when it started.
};

// What one compile leaves for the next to reuse. All zeroes is a new one.
struct replayer {
    struct answers answers;
    struct buffer key;
    struct known_library {
        const void *compiler;
        struct address_range range;
    } libraries[2]; // Of the last JITs.
};

// The compilation's memory is in the arena, and in the context's entries. Fails only where the JIT does not start.
bool replay_compile(struct replayer *replayer, struct jit *jit, const struct context *context,
                    const struct replay_options *options, struct arena *arena, struct compilation *compilation,
                    struct error *error);
void replayer_free(struct replayer *replayer);
