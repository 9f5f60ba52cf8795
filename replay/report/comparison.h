// Two outputs that differ, aligned, in the forms that attachments.h describes.
#pragma once

#include "jitiface/output.h"
#include "support/buffer.h"

struct alignment;

// `name_of` gives the name of an address, or NULL.
struct alignment *comparison_of(const struct output *const outputs[2], const char *(*name_of)(void *, uint64_t),
                                void *names, struct arena *arena, struct error *error);

uint32_t comparison_instructions(const struct alignment *alignment, unsigned side);
// The members of an edit that come from the code, without braces.
void comparison_edit(struct buffer *out, const struct alignment *alignment);
void comparison_listing(struct buffer *out, const struct alignment *alignment, struct arena *arena);
void comparison_short_diff(struct buffer *out, const struct alignment *alignment, struct arena *arena);
void comparison_whole_diff(struct buffer *out, const struct alignment *alignment, struct arena *arena);
// Our own disassembly of one side.
void comparison_side(struct buffer *out, const struct alignment *alignment, unsigned side);
