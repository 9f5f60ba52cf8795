// What the dynamic loader knows of the modules in this process. A module's handle is also its `struct link_map`.
#pragma once

#include "support/buffer.h"
#include "support/hash.h"

#include <link.h>

// Where the loader believes a private copy to lie.
#define COPY_FOLDER "/proc/self/fd/"

// Whether it is a library of the C or C++ runtime, by its name.
bool module_is_runtime(const char *path);
// Whether it is one of those, or lies beside the C library. Safe in a signal handler.
bool module_is_system(const char *path);

// The loader's own dlopen, whatever this program puts in front of it.
struct link_map *module_open(const char *path, int flags);

// Appends the name, with the module's folder in place of a leading $ORIGIN or of a private copy's folder.
void module_expand_origin(const char *module_path, const char *name, struct buffer *path);

// The module that the loader took for the N-th library that this one is linked to, from 0. NULL after the last,
// and the module itself where that cannot be told.
struct link_map *module_dependency(const struct link_map *module, size_t number);

// Replaces the pages that are mapped from the module's file by copies, so that the file may change.
bool module_detach(const struct link_map *module, struct error *error);

// Of the build IDs of the first modules, of which the very first is the program.
struct hash modules_hash(struct hash before, size_t count);
