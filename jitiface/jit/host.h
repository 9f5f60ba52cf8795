// ICorJitHost, which gives the JIT memory and settings. Its methods are the same in every release, and have to be: a
// JIT tells its GUID only after it has started.
#pragma once

#include "jitiface/settings.h"

struct host_methods {
    void *(*allocate_memory)(void *self, size_t size);
    void (*free_memory)(void *self, void *memory);
    int32_t (*get_number)(void *self, const void *name, int32_t usual);
    const void *(*get_text)(void *self, const void *name);
    void (*free_text)(void *self, const void *text);
    void *(*allocate_slab)(void *self, size_t size, size_t *actual_size);
    void (*free_slab)(void *self, void *slab, size_t actual_size);
};

// Before .NET 10, names and values are UTF-16. Names are ASCII and longer than one letter, so the second byte tells.
static inline bool host_name_is_utf16(const void *name)
{
    return ((const char *)name)[1] == '\0';
}

// A name or a value as UTF-8, in `text`.
const char *host_text(const void *given, bool utf16, struct buffer *text);

// A setting that the JIT asked for.
struct setting_read {
    const char *name;
    bool is_number;
    uint32_t usual;
};

typedef VECTOR(struct setting_read) setting_reads;

// Ignores letter case. NULL where the JIT never asked for it.
const struct setting_read *find_setting_read(const setting_reads *reads, const char *name);
// Fails on a value that the host would ignore for a numeric setting.
bool check_setting_number(const char *name, const char *value, struct error *error);

// As a garbage seed: fresh memory is zeroed.
#define GARBAGE_ZEROES UINT64_MAX

// The host of a replayed JIT.
struct host {
    const struct host_methods *methods;
    struct setting_sources sources;
    uint32_t context_number; // The answer to SuperPMIMethodContextNumber.
    uint64_t garbage_seed;   // Unless 0, fresh memory is filled with garbage from this seed.
    setting_reads reads;     // Each setting once, in the order first asked for.
    uint64_t read_count;     // Of all asks.
    struct arena arena;
};

// Free its arena when done.
void host_init(struct host *host, struct setting_sources sources);

// The value that the host gives where it is not the JIT's default, or NULL. A number comes in one spelling.
const char *host_value(struct setting_sources sources, const struct setting_read *read, struct arena *arena);
