// Builds outputs for tests. They live in `test_arena`, which lasts as long as the program.
#pragma once

#include "diff/listing/listing.h"

extern struct arena test_arena;

// `hex` is pairs of digits, with any spaces between them.
struct output *output_of(enum architecture architecture, uint64_t address, const char *hex);
void add_block(struct output *output, enum block_role role, uint64_t address, const char *hex);
void add_relocation(struct output *output, uint32_t block, uint32_t offset, enum relocation_kind kind, uint64_t target,
                    int64_t addend);

// Real instructions with every relocation kind of the target, hot and cold code, data and all the tables. Targets lie
// near the code and far from it, and at the edges of each field's range.
struct output *random_output(enum architecture architecture, uint64_t *seed);

// A copy that shares no code, data, relocation or compared table with the original.
struct output *output_clone(const struct output *output, struct arena *arena);
// Moves a block, as if the JIT had been given that address.
void move_block(struct output *output, uint32_t block, uint64_t address);

// The values that `listed` has names for.
enum {
    NAMED_HELPER = 0x10000,
    NAMED_STRING = 0x20000,
    NAMED_METHOD = 0x30000, // And 8 more than that, by the same name.
};

struct listing *listed(const struct output *output);
