// GC, EH, unwind and debug information, and notifications, as lines of text that can be compared.
#pragma once

#include "diff/listing/alignment.h"
#include "diff/verdict.h"

struct table {
    VECTOR(const char *) lines;
    VECTOR(uint64_t) keys; // Equal on the two sides for lines whose offsets have only moved with the code.
};

// `part` is neither the code nor the data; `side` is 0 for the base and 1 for the diff.
struct table table_of(const struct alignment *alignment, unsigned side, enum output_part part, struct arena *arena);

// "IL_001a", "prolog", "epilog" or "no IL".
void append_il_offset(struct buffer *out, uint32_t offset);
// "variable 2", or a hidden argument such as "the return buffer".
void append_variable_name(struct buffer *out, uint32_t number);
