// Renders two aligned outputs as the text of a row's attachments, and compresses the long ones with zstd.
#include "diff/report/attachments.h"

#include "diff/verdict.h"
#include "support/escape.h"

#include <inttypes.h>
#include <zstd.h>

enum {
    SHORT_DIFF_CONTEXT = 3,
    SHORT_DIFF_LINES = 36,
    COMPRESSION_LEVEL = 1,
    MAX_TEXT_BYTES = 256 << 20,
};

void attachment_compress(struct buffer *out, const struct buffer *text)
{
    size_t room = ZSTD_compressBound(text->size);
    out->size = 0;
    size_t size = ZSTD_compress(buffer_extend(out, room), room, text->bytes, text->size, COMPRESSION_LEVEL);
    out->size = ZSTD_isError(size) ? 0 : size;
}

void attachment_decompress(struct buffer *out, struct reader bytes)
{
    size_t size = reader_left(&bytes);
    unsigned long long room = ZSTD_getFrameContentSize(bytes.next, size);
    out->size = 0;
    if (room <= MAX_TEXT_BYTES && ZSTD_decompress(buffer_extend(out, room), room, bytes.next, size) != room)
        out->size = 0;
}

static void append_encoding(struct buffer *out, const struct instruction *line)
{
    for (uint32_t i = 0; i < line->size; i++)
        buffer_printf(out, "%02x", line->bytes[i]);
    if (line->reference.kind == REFERENCE_OUTSIDE)
        buffer_printf(out, ", 0x%" PRIx64, line->reference.position);
    buffer_text(out, line->note ? "; " : "");
}

// Two lines that changed but read alike get their encodings as notes.
static void append_half(struct buffer *out, const struct aligned_row *row, unsigned side)
{
    const struct instruction *line = row->sides[side];
    if (!line) {
        buffer_text(out, "\t\t\t\t");
        return;
    }
    bool reads_alike = row->base && row->diff && strcmp(row->base->text, row->diff->text) == 0;
    buffer_printf(out, line->label ? "\t%x\tL%u\t" : "\t%x\t\t", line->offset, line->label);
    buffer_text(out, side && reads_alike ? "" : line->text);
    buffer_byte(out, '\t');
    if (reads_alike && row->kind == ALIGNED_CHANGED)
        append_encoding(out, line);
    escape_line(out, line->note ? line->note : "");
}

static void append_rows(struct buffer *out, const struct aligned_rows *rows, uint32_t cold_offset,
                        const struct profile_weight *weights)
{
    static const char marks[] = {[ALIGNED_SAME] = MARK_SAME,
                                 [ALIGNED_CHANGED] = MARK_CHANGED,
                                 [ALIGNED_REMOVED] = MARK_REMOVED,
                                 [ALIGNED_ADDED] = MARK_ADDED};
    vector_each (row, rows) {
        if (row->diff && row->diff->offset == cold_offset)
            buffer_printf(out, "%c\tCold code of the diff\n", MARK_HEADING);
        buffer_byte(out, marks[row->kind]);
        append_half(out, row, 0);
        append_half(out, row, 1);
        struct profile_weight weight = weights ? weights[row - rows->items] : (struct profile_weight){0};
        if (weight.samples || weight.ranges)
            buffer_printf(out, "\t%" PRIu64 "\t%" PRIu64, weight.samples, weight.ranges);
        buffer_byte(out, '\n');
    }
}

static void note_count(struct instruction *instruction, uint64_t count, const char *unit, struct arena *arena)
{
    if (instruction && count)
        instruction->note = arena_printf(arena, "%" PRIu64 " %s%s%s%s", count, unit, count > 1 ? "s" : "",
                                         instruction->note ? ", " : "", instruction->note ? instruction->note : "");
}

void comparison_note_samples(struct alignment *alignment, const struct profile_weight *weights, struct arena *arena)
{
    for (size_t i = 0; weights && i < alignment->code.count; i++) {
        for (size_t side = 0; side < 2; side++) {
            note_count(alignment->code.items[i].sides[side], weights[i].ranges, "run", arena);
            note_count(alignment->code.items[i].sides[side], weights[i].samples, "sample", arena);
        }
    }
}

void comparison_listing(struct buffer *out, const struct alignment *alignment, const struct profile_weight *weights,
                        struct arena *arena)
{
    append_rows(out, &alignment->code, alignment->diff->hot_size, weights);
    if (alignment->data.count)
        buffer_printf(out, "%c\tData\n", MARK_HEADING);
    append_rows(out, &alignment->data, UINT32_MAX, NULL);

    LOCAL_BUFFER(tables);
    render_table_diffs(&tables, alignment, arena);
    if (tables.size)
        buffer_printf(out, "%c\tGC, EH, unwind and debug information\n", MARK_HEADING);
    struct lines lines = lines_of(buffer_string(&tables));
    for (const char *line; (line = lines_next(&lines));)
        buffer_printf(out, "%c\t%s\n", MARK_TEXT, line);
}

// Replaces the diffs of GC, EH, unwind and debug information, which end the text, by their names. They nearly always
// change along with instructions, and would crowd those out.
static void only_name_tables(struct buffer *diff, const struct alignment *alignment, struct arena *arena)
{
    size_t size = diff->size;
    render_table_diffs(diff, alignment, arena);
    if (diff->size == size)
        return;
    diff->size = size - (diff->size - size);
    buffer_text(diff, "also differs in: ");
    diff_reasons_text(diff, alignment->reasons & ~(DIFF_CODE | DIFF_DATA));
}

void comparison_short_diff(struct buffer *out, const struct alignment *alignment, struct arena *arena)
{
    LOCAL_BUFFER(text);
    render_diff(&text, alignment, SHORT_DIFF_CONTEXT, arena);
    if (alignment->hunks.count)
        only_name_tables(&text, alignment, arena);
    struct lines lines = lines_of(buffer_string(&text));
    for (const char *line; (line = lines_next(&lines));)
        if (lines.number <= SHORT_DIFF_LINES)
            buffer_printf(out, "%s\n", line);
    if (lines.number > SHORT_DIFF_LINES)
        buffer_printf(out, "(lines left out: %u)\n", lines.number - SHORT_DIFF_LINES);
}
