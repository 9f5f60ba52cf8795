// Gathers a compile's output from the JIT's calls, in the same way whether a runtime or a replay provides the memory.
#pragma once

#include "jitiface/context/marshal.h"

struct address_range {
    uint64_t start, size;
};

static inline bool range_has(struct address_range range, uint64_t address)
{
    return address - range.start < range.size;
}

// The loaded library that holds the address; empty where none does.
struct address_range library_at(const void *address);

// Set `interface`, `arena`, `output.target`, `entry_point` and `jit`, and zero the rest.
struct capture {
    const struct interface *interface;
    struct arena *arena;
    struct output output;
    const uint64_t *entry_point;    // Where compileMethod returns it.
    struct address_range jit;       // The JIT's own library.
    const struct context *replayed; // NULL in a recording.
    uint64_t inlinee;               // The one whose inlining has begun and is not yet decided.
    size_t notifications_before_inlinee;
    VECTOR(struct relocation_site {
        uint64_t address;
        uint32_t field; // As recordRelocation left it.
    }) sites;
};

// Call both around each call that has a hook or is compared: the runtime may free what it is given, and
// fills in what it is asked for.
void capture_before(struct capture *capture, const struct call *call);
void capture_after(struct capture *capture, const struct call *call);

// Call when compileMethod has succeeded. The output's blocks are the memory that the JIT wrote to, not copies.
bool capture_finish(struct capture *capture, uint32_t native_size, struct error *error);

// The blocks that a call of allocMem asks for.
struct block_request {
    enum block_role role;
    uint32_t size;
    void *owner; // The struct with the two fields to fill in.
    struct known_field address, writable;
};

typedef VECTOR(struct block_request) block_request_list;
block_request_list block_requests(const struct interface *interface, void *arguments, struct arena *arena);
