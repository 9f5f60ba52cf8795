// Collections for the JIT in tests/fixtures/toy, whose first lines say how it treats each instruction.
#pragma once

#include "replay/engine/engine.h"

// Statements of IL. None has a zero byte, so a method is a string.
#define IL_ADD "\x17\x18\x58\x26"
#define IL_CRASH "\x17\x18\x5a\x65\x26"
#define IL_HANG "\x17\x18\x5b\x26"
#define IL_MISS "\x17\x18\x5d\x26"
#define IL_XOR "\x17\x18\x61\x26"
#define IL_DUP "\x17\x25\x26\x26"
#define IL_NOT "\x17\x66\x26"
#define IL_RETURN "\x2a"

struct toy {
    char folder[32], store[64];
    const char *path;
    struct selector selector;
    struct engine_config config; // One JIT, two workers and a time limit of a few seconds.
};

// Writes a collection of static methods with these bodies. The list ends with NULL.
void toy_open(struct toy *toy, const char *const *bodies);
void toy_close(struct toy *toy);
// Adds a diff side with ToyFlip=1.
void toy_add_diff_side(struct toy *toy);
// Fails the test where it cannot be opened.
struct engine *toy_engine(const struct toy *toy);
