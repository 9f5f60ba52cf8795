// The attachments that only reports show: a row's listing, and the text of its .dasm files.
#pragma once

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
