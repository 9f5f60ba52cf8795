// What a worker attaches to the row of a context that differs or has findings, for the views in this folder to read.
#pragma once

#include "support/buffer.h"

// A JSON object, which SQL can look into: "signature", "change", "lines" (how many rows of the listing changed),
// "instructions" (a pair), and the names of the inlinees "gained" and "lost", once for each call. "inlinees"
// has, for each one whose code changed in size, its name and the bytes that it gained and lost.
#define ATTACHMENT_EDIT "edit"
// The start of a unified diff, and a unified diff with every line.
#define ATTACHMENT_SHORT_DIFF "short diff"
#define ATTACHMENT_WHOLE_DIFF "whole diff"

// A JSON array, from the hottest calling context. Each is its samples, its executed ranges and its callers' names.
#define ATTACHMENT_CALLERS "callers"
// Text. Each debug finding is a line that names the range, the code around it, and an empty line.
#define ATTACHMENT_FINDINGS "findings"

// In SQL: the rows that have findings, with the plainest faults first; and the start of one's attachment.
#define ROWS_WITH_FINDINGS \
    "rows JOIN attachments USING (collection, context) WHERE findings AND kind = '" ATTACHMENT_FINDINGS "'" \
    " ORDER BY NOT invalid_ranges, samples DESC, base_ActualCodeBytes, collection, context"
#define FIRST_FINDING_UP_TO(end) "substr(CAST(data AS TEXT), 1, instr(CAST(data AS TEXT), " end ") - 1)"
#define FIRST_FINDING FIRST_FINDING_UP_TO("char(10, 10)")

// These are packed.
#define ATTACHMENT_LISTING "listing"
#define ATTACHMENT_DASM(side) ((side) ? "diff dasm" : "base dasm")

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
