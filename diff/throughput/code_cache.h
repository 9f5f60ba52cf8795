// The code cache: the memory that a library's translated code runs in, and functions that emit x64 into it.
#pragma once

#include "diff/throughput/loaded_library.h"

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
