// Logs what compiles asked and inlined, in shared memory, where that outlasts a JIT that crashes. A crash report tells
// from it how far the compile had come, and the minimizer what a repro needs.
#pragma once

#include "jitiface/replayer/replayer.h"
#include "jitiface/side.h"
#include "support/map.h"
#include "support/process/crash_state.h"

enum {
    CALL_LOG_BYTES = 256 << 20, // Address space. Only the pages in use take memory.
    LAST_CALLS = 8,
};

// A Release JIT does not name its phases, so they are told from what it asks.
enum phase {
    PHASE_STARTING,
    PHASE_IMPORTING,
    PHASE_OPTIMIZING,
    PHASE_GENERATING,
    PHASE_EMITTING,
    PHASE_REPORTING,
};

// The words are records: a kind, the number of words that follow, and those words.
enum record_kind {
    RECORD_ENTRY,    // An answer, the first time that it is given.
    RECORD_COMPILE,  // The method, and the side.
    RECORD_BEGIN,    // An inlinee.
    RECORD_DECISION, // An inlinee, and an `enum decision`.
    RECORD_IMPORT,   // The JIT has set up a compiler.
    RECORD_PHASE,    // The phase that a query points to.
};

enum decision {
    DECISION_REFUSED,
    DECISION_CHECKED,
    DECISION_INLINED,
};

struct call_log {
    bool is_detailed;  // It also keeps the phases, the last calls and the stack at an assert.
    struct map logged; // The entries that this process has logged, by address.
    struct shared_call_log {
        uint64_t call_count;
        struct described_call {
            char text[200];
            uint64_t inlinee; // That it is about, or 0.
        } calls[LAST_CALLS];  // Call N, from 0, is at N % LAST_CALLS.
        struct crash_state assertion;
        size_t size;
        bool is_full;
        uint64_t words[CALL_LOG_BYTES / sizeof(uint64_t)];
    } * shared;
};

struct call_log call_log_create(bool is_detailed);
void call_log_free(struct call_log *log);
void call_log_clear(struct call_log *log);

// The engine calls these: before each compile, and as the replayer's observer.
void call_log_begin(struct call_log *log, enum side_index side, uint64_t method);
void call_log_observe(void *log, const struct call *call, const struct entry *entry);

// The method being compiled, at depth 0, or a call that was inlined or was being inlined when the compile ended.
struct inline_call {
    uint64_t method;
    uint32_t depth;
    enum side_index side;
};

// What a log says.
struct usage {
    VECTOR(const struct entry *) entries; // One query may appear more than once.
    VECTOR(struct inline_call) inlines;   // Each side's tree, a caller before its inlinees.
    VECTOR(uint64_t) methods;             // Those of the trees, each once. The method being compiled is the first.

    // Where the last compile ended.
    enum phase phase;
    uint32_t inlined_count;
    VECTOR(struct open_inline {
        uint64_t method;
        bool is_importing; // Otherwise the JIT was only weighing the call.
    }) open;               // The outermost first.
};

// The entries point into `words`.
struct usage usage_read(const uint64_t *words, size_t count, struct arena *arena);

static inline struct usage call_log_usage(const struct call_log *log, struct arena *arena)
{
    return usage_read(log->shared->words, log->shared->size, arena);
}
