// Translates a library's x64 code into code that does the same and counts its instructions.
#pragma once

#include "diff/throughput/code_cache.h"

#include <capstone.h>

// A displacement in the cache that is to lead to the translation of an offset.
struct links {
    struct link {
        uint8_t *displacement;
        uint32_t offset;
    } * items;
    size_t count, capacity;
};

struct translator {
    struct loaded_library library;
    struct code_cache cache;
    const uint8_t **translations; // By offset.
    csh decoder;
    cs_insn *instruction;
    struct links jumps, calls;
};

bool translator_open(struct translator *translator, const struct loaded_library *library, struct error *error);
// The code to run in place of that at the offset. All that it can reach by direct branches is translated with it.
const uint8_t *translator_enter(struct translator *translator, uint32_t offset);
