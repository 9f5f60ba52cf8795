// Where the code and the functions of a loaded library lie.
#pragma once

#include "support/arena.h"

// Addresses in the code are given as offsets from `code`.
struct loaded_library {
    const uint8_t *base; // What the addresses in the file are relative to.
    const uint8_t *code;
    uint32_t code_size;
    VECTOR(uint32_t) functions; // Their starts, ascending from 0. Each ends where the next starts.
};

bool loaded_library_find(const void *address, struct loaded_library *library, struct error *error);
// The index of the function that holds the offset.
size_t loaded_library_function(const struct loaded_library *library, uint32_t offset);
