// Prints a context as text, for `replay show`.
#pragma once

#include "jitiface/context/context.h"
#include "jitiface/context/names.h"
#include "support/map.h"

// Names for classes, methods and fields, from whatever some entries happen to say about them. It starts as all zeroes.
struct handle_names {
    struct map names, owners; // By handle: a string in an entry, and a member's class.
    struct map arguments;     // By a class and an index: its type argument.
};

// What is known already stays. The entries must last for as long as the names are used.
void handle_names_learn(struct handle_names *names, const struct interface *interface,
                        const struct entry *const *entries, size_t count);
// Appends `Class[T]` or `Class[T]:member` as one safe line, or returns false.
bool handle_names_append(const struct handle_names *names, uint64_t handle, struct buffer *out);
void handle_names_free(struct handle_names *names);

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
