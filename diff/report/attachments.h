// The form of a row's listing, and the packing of long attachments.
#pragma once

#include "diff/results/attachments.h"
#include "support/buffer.h"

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

// Both replace what `out` holds. Unpacking gives nothing for bytes that are not a whole packed text.
void attachment_pack(struct buffer *out, const struct buffer *text);
void attachment_unpack(struct buffer *out, const void *bytes, size_t size);
