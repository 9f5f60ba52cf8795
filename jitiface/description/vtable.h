// Both ends of a C++ virtual call, for classes known only from a description: objects of ours that the JIT or the
// runtime can call, and calls of ours to their objects.
//
// A call is a frame of words: word 0 for the result, then the arguments. The bits above a narrow argument hold junk.
#pragma once

#include "jitiface/description/abi.h"

enum {
    FRAME_WORDS = 1 + MAX_PARAMETERS,
    REGISTER_ARGUMENTS = 5, // A frame always has room for this many.
};

struct object;
// Returns the call's result.
typedef uint64_t call_handler(struct object *self, uint64_t *frame, unsigned slot);

// Make this the first member of a struct.
struct object {
    void *const *slots;
    call_handler *handle;
};

struct vtable {
    void **slots;
    struct slot_signature *signatures;
    size_t count;
};

bool vtable_build(struct vtable *vtable, const struct abi_class *class, struct arena *arena, struct error *error);
void vtable_free(struct vtable *vtable);

// Calls a method of any object of that class. Returns the result, zero-extended, and leaves it in the frame too.
uint64_t vtable_call(const struct vtable *vtable, void *object, unsigned slot, uint64_t *frame);
