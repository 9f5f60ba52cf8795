// What the files of this folder share.
#pragma once

#include "support/arena.h"

#include <capstone.h>

// Where the code and the functions of a loaded library lie. Addresses in the code are offsets from `code`.
struct loaded_library {
    const uint8_t *base; // What the addresses in the file are relative to.
    const uint8_t *code;
    uint32_t code_size;
    VECTOR(uint32_t) functions; // Their starts, ascending from 0. Each ends where the next starts.
};

bool loaded_library_find(const void *address, struct loaded_library *library, struct error *error);
// The index of the function that holds the offset.
size_t loaded_library_function(const struct loaded_library *library, uint32_t offset);

// The code cache: the memory that a library's translated code runs in, and functions that emit x64 into it.

// What translated code reads and writes. It saves registers here, as a leaf function may use what is below the stack.
struct code_cache_data {
    uint64_t saved_rax, saved_rcx, destination;
    const uint8_t *code;
    uint64_t code_size;
    const uint8_t **translations; // By offset in the library's code; NULL where there is none yet.
    uint64_t counts[];            // By function.
};

// It lies within 2 GB of the library, so that the library's data can still be addressed relative to rip.
struct code_cache {
    struct code_cache_data *data;
    const uint8_t *dispatcher;
    uint8_t *next, *end;
};

bool code_cache_open(struct code_cache *cache, const struct loaded_library *library, struct error *error);

void code_cache_emit(struct code_cache *cache, const void *bytes, size_t size);
// Emits the bytes and then a 32-bit displacement to `target`, and returns where that lies.
uint8_t *code_cache_emit_relative(struct code_cache *cache, const void *bytes, size_t size, const void *target);
// Points the displacement at `target`, from the end of its instruction.
void code_cache_link(uint8_t *displacement, const uint8_t *instruction_end, const void *target);

// Both take the bytes as a string literal.
#define EMIT(cache, bytes) code_cache_emit(cache, bytes, sizeof(bytes) - 1)
#define EMIT_RELATIVE(cache, bytes, target) code_cache_emit_relative(cache, bytes, sizeof(bytes) - 1, target)

// Adds to a count, and returns where the 32-bit amount is to be written.
uint8_t *code_cache_emit_count(struct code_cache *cache, uint64_t *count, bool may_change_flags);
// Must follow every call. `offset` is that of the original call in the library's code.
void code_cache_emit_return_site(struct code_cache *cache, uint32_t offset);

// Translates a library's x64 code into code that does the same and counts its instructions.

// A displacement in the cache that is to lead to the translation of an offset.
struct link {
    uint8_t *displacement;
    uint32_t offset;
};

typedef VECTOR(struct link) link_list;

struct translator {
    struct loaded_library library;
    struct code_cache cache;
    const uint8_t **translations; // By offset.
    csh decoder;
    cs_insn *instruction;
    link_list jumps, calls;
};

bool translator_open(struct translator *translator, const struct loaded_library *library, struct error *error);
// The code to run in place of that at the offset. All that it can reach by direct branches is translated with it.
const uint8_t *translator_enter(struct translator *translator, uint32_t offset);
