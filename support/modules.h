// Modules: the executable and the shared libraries of this process. A dlopen handle is also a `struct link_map`.
#pragma once

#include "support/buffer.h"
#include "support/hash.h"

#include <link.h>

// The folder in the path by which a private copy of a library is loaded.
#define COPY_FOLDER "/proc/self/fd/"

// A loaded module and its program headers.
struct loaded_module {
    const char *path; // Empty for the program itself.
    uint64_t base;    // What the addresses in its file are relative to.
    const Elf64_Phdr *items;
    size_t count;
    const Elf64_Phdr *segment; // The one that holds the address that was looked for.
};

// The module that holds the address; all zeroes where there is none. It allocates nothing.
struct loaded_module module_at(uint64_t address);

// Whether it is a library of the C or C++ runtime, by its name.
bool module_is_runtime(const char *path);
// Whether it is one of those, or lies beside the C library. Safe in a signal handler.
bool module_is_system(const char *path);

// The C library's dlopen, even where this program defines its own.
struct link_map *module_open(const char *path, int flags);

// Appends the name, with the module's folder in place of a leading $ORIGIN or of a private copy's folder.
void module_expand_origin(const char *module_path, const char *name, struct buffer *path);

// The module that the loader took for the N-th library that this one is linked to, from 0. NULL after the last,
// and the module itself where that cannot be told.
struct link_map *module_dependency(const struct link_map *module, size_t number);

// Replaces the pages that are mapped from the module's file by copies, so that the file may change.
bool module_detach(const struct link_map *handle, struct error *error);

// Hashes the build IDs of the first modules, of which the very first is the program.
struct hash modules_hash(struct hash before, size_t count);
