// Whether two outputs are the same, and if not, in which parts. The verdict is exact: relocations compare by kind and
// target, and every other bit as it is. Block addresses, slack, the bits inside relocation fields, the order of the
// relocations, inlined calls and reported metrics play no part. docs/differ.md gives the form that is compared.
#pragma once

#include "jitiface/output.h"
#include "support/buffer.h"
#include "support/hash.h"

enum diff_reason {
    DIFF_CODE = 1 << 0,
    DIFF_DATA = 1 << 1,
    DIFF_GC = 1 << 2,
    DIFF_EH = 1 << 3,
    DIFF_UNWIND = 1 << 4,
    DIFF_DEBUG = 1 << 5,
    DIFF_OUTCOME = 1 << 6, // Only one side made code. The caller sets it.
};

// A set of `enum diff_reason`; 0 where the outputs are equal.
unsigned outputs_compare(const struct output *base, const struct output *diff, struct arena *arena);

// Equal for two outputs exactly when `outputs_compare` gives 0.
struct hash output_digest(const struct output *output, struct arena *arena);

// Appends the names, with spaces between them.
void diff_reasons_text(struct buffer *out, unsigned reasons);
