// Renders two aligned outputs as a listing (see attachments.h) or as a unified diff.
#pragma once

#include "diff/listing/alignment.h"
#include "diff/profile/profile.h"
#include "support/buffer.h"

uint32_t comparison_instructions(const struct alignment *alignment, unsigned side);
// `weights` has one for each row of the code, or is NULL.
void comparison_listing(struct buffer *out, const struct alignment *alignment, const struct profile_weight *weights,
                        struct arena *arena);
// Adds the weights to the instructions' notes, for the forms that are plain text.
void comparison_note_samples(struct alignment *alignment, const struct profile_weight *weights, struct arena *arena);
void comparison_short_diff(struct buffer *out, const struct alignment *alignment, struct arena *arena);
void comparison_whole_diff(struct buffer *out, const struct alignment *alignment, struct arena *arena);
// Our own disassembly of one side.
void comparison_side(struct buffer *out, const struct alignment *alignment, unsigned side);
