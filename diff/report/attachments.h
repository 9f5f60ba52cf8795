// Makes the attachments that show a diff: its listing, its unified diffs, and the text of its .dasm files.
#pragma once

#include "diff/listing/render.h"
#include "diff/profile/profile.h"
#include "diff/results/row.h"

// These kinds are compressed.
#define ATTACHMENT_LISTING "listing"
#define ATTACHMENT_DASM(side) ((side) == BASE ? "base dasm" : "diff dasm")

// A listing is lines of fields with tabs between them. The first field is one of these marks. A row of instructions
// goes on with the offset, label, text and note of the base, and then of the diff, whose text is left out where it is
// the base's. Where a profile saw it, its samples and its runs follow. The others have one more field.
enum listing_mark {
    MARK_SAME = '=',
    MARK_CHANGED = '~',
    MARK_REMOVED = '-',
    MARK_ADDED = '+',
    MARK_HEADING = '#',
    MARK_TEXT = '|',     // A line of a unified diff.
    MARK_LEFT_OUT = '.', // That many rows that are the same.
};

// Both replace what `out` holds. Bytes that are not a whole compressed text give nothing.
void attachment_compress(struct buffer *out, const struct buffer *text);
void attachment_decompress(struct buffer *out, struct reader bytes);

// `weights` has one for each row of the code, or is NULL.
void comparison_listing(struct buffer *out, const struct alignment *alignment, const struct profile_weight *weights,
                        struct arena *arena);
// Adds the weights to the instructions' notes, for the forms that are plain text.
void comparison_note_samples(struct alignment *alignment, const struct profile_weight *weights, struct arena *arena);
void comparison_short_diff(struct buffer *out, const struct alignment *alignment, struct arena *arena);

// The start of a .dasm file, which is in the form that jitutils' jit-analyze reads.
#define DASM_HEADER "; Assembly listing for method "

struct dasm_method {
    const char *name; // jit-analyze pairs the two sides by this.
    uint32_t code_bytes, instructions;
};

// Where the listing starts in what a JIT printed under JitDisasm, or NULL where there is no whole one.
const char *dasm_find(const char *printed);

// `listing` is the JIT's or our own.
void dasm_write(struct buffer *out, const struct dasm_method *method, const char *listing);
