// Names for classes, methods and fields, from whatever some entries happen to say about them.
#pragma once

#include "jitiface/context/context.h"
#include "support/map.h"

// All zeroes is an empty one.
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
