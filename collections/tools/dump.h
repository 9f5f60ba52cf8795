// A context as text, for `replay show`.
#pragma once

#include "collections/tools/handle_names.h"
#include "jitiface/context/names.h"

enum dump_part {
    DUMP_SUMMARY = 1 << 0,
    DUMP_IL = 1 << 1,
    DUMP_QUERIES = 1 << 2,
};

struct dump {
    struct buffer *out;
    struct context_names own;   // Loaded with the context, which must be well formed.
    struct handle_names nearby; // From its pack, for what the context itself does not name.
};

// `parts` is a set of `enum dump_part`.
void dump_context(struct dump *dump, unsigned parts);

// Appends the handle's name, or returns false.
bool dump_handle_name(struct dump *dump, enum value_kind kind, uint64_t handle, struct buffer *out);
// The IL of the method, and of each method that the JIT looked at to inline it.
void dump_il(struct dump *dump);

// As in `linux-x64`.
void append_target(struct buffer *out, struct target target);
