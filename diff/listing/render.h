// Prints listings and their differences as plain text.
#pragma once

#include "diff/listing/alignment.h"

// The code, then the data. Without offsets, an edit changes few lines, which suits tools that compare text.
void render_listing(struct buffer *out, const struct listing *listing, bool offsets);

// A unified diff of the code and the data, with `context` unchanged lines around each change; UINT32_MAX shows all.
// Then as `render_table_diffs`. Appends nothing where the outputs are equal.
void render_diff(struct buffer *out, const struct alignment *alignment, uint32_t context, struct arena *arena);

// What differs in GC, EH, unwind and debug information, leaving out the offsets that only moved with the code.
void render_table_diffs(struct buffer *out, const struct alignment *alignment, struct arena *arena);

// The instructions, or the rows of code, from index `first` up to `end`, which may lie past the last.
void render_code(struct buffer *out, const struct listing *listing, size_t first, size_t end, bool offsets);
void render_rows(struct buffer *out, const struct alignment *alignment, size_t first, size_t end, struct arena *arena);

// "IL_001a", "prolog", "epilog" or "no IL".
void append_il_offset(struct buffer *out, uint32_t offset);
// "variable 2", or a hidden argument such as "the return buffer".
void append_variable_name(struct buffer *out, uint32_t number);
