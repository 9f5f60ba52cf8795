// What the compiles of one trial used: the answers, and the inlinees. A worker notes them in shared memory, where they
// outlast a JIT that crashes.
#pragma once

#include "jitiface/context/marshal.h"
#include "replay/cli/options.h"
#include "support/map.h"

enum {
    JOURNAL_BYTES = 256 << 20, // Address space. Only the pages in use take memory.
};

struct journal {
    size_t size;
    bool is_full;
    uint64_t words[JOURNAL_BYTES / sizeof(uint64_t)];
};

// Set `journal`; the rest starts as zeroes.
struct journal_writer {
    struct journal *journal;
    struct map noted; // The entries, by address.
};

void journal_clear(struct journal_writer *writer);
// Call this before each compile.
void journal_begin(struct journal_writer *writer, enum side_index side, uint64_t method);
// A `replay_options.observe`, whose observer is the writer.
void journal_observe(void *writer, const struct call *call, const struct entry *entry);
void journal_note(struct journal_writer *writer, const struct entry *entry);

// The method being compiled, at depth 0, or a call that was inlined or was being inlined when the compile ended.
struct inline_call {
    uint64_t method;
    uint32_t depth;
    enum side_index side;
};

struct usage {
    VECTOR(const struct entry *) entries; // One question may appear more than once.
    VECTOR(struct inline_call) inlines;   // Each side's tree, a caller before its inlinees.
    VECTOR(uint64_t) methods;             // Those of the trees, each once. The method being compiled is the first.
};

// The entries point into `words`.
struct usage usage_read(const uint64_t *words, size_t count, struct arena *arena);
