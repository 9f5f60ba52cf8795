// What a worker attaches to the row of a differing context, for the views in this folder to read.
#pragma once

#include "support/buffer.h"

// A JSON object, which SQL can look into: "signature", "change", "lines" (how many rows of the listing changed),
// "instructions" (a pair), and the names of the inlinees "gained" and "lost", once for each call.
#define ATTACHMENT_EDIT "edit"
// The start of a unified diff, and a unified diff with every line.
#define ATTACHMENT_SHORT_DIFF "short diff"
#define ATTACHMENT_WHOLE_DIFF "whole diff"

// These are packed.
#define ATTACHMENT_LISTING "listing"
#define ATTACHMENT_DASM(side) ((side) ? "diff dasm" : "base dasm")

// A listing is lines of fields with tabs between them. The first field is one of these marks. A row of instructions
// goes on with the offset, label, text and note of the base, and then of the diff, whose text is left out where it is
// the base's. The others have one more field.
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
