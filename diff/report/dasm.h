// The text of a .dasm file, in the form that jitutils' jit-analyze reads.
#pragma once

#include "support/buffer.h"

// How every file starts.
#define DASM_HEADER "; Assembly listing for method "

struct dasm_method {
    const char *name; // jit-analyze pairs the two sides by this.
    uint32_t code_bytes, instructions;
};

// Where the listing starts in what a JIT printed under JitDisasm, or NULL where there is no whole one.
const char *dasm_find(const char *printed);

// `listing` is the JIT's or our own.
void dasm_write(struct buffer *out, const struct dasm_method *method, const char *listing);
