// Prints listings and unified diffs. A line of a diff has a sign, the base's offset, the diff's offset and the text.
#include "diff/listing/internal.h"

#include "support/escape.h"

#include <inttypes.h>

static void end_with_note(struct buffer *out, const struct instruction *line)
{
    if (line->note) {
        buffer_text(out, "  ; ");
        escape_line(out, line->note);
    }
    buffer_byte(out, '\n');
}

static void render_line(struct buffer *out, const struct instruction *line, bool offsets)
{
    if (offsets)
        buffer_printf(out, "  %04x", line->offset);
    buffer_printf(out, "  %s", line->text);
    end_with_note(out, line);
}

void render_code(struct buffer *out, const struct listing *listing, size_t first, size_t end, bool offsets)
{
    for (size_t i = first; i < MIN(end, listing->code.count); i++) {
        const struct instruction *instruction = &listing->code.items[i];
        if (instruction->offset == listing->hot_size)
            buffer_text(out, "; cold code\n");
        if (instruction->label)
            buffer_printf(out, "L%u:\n", instruction->label);
        render_line(out, instruction, offsets);
    }
}

void render_listing(struct buffer *out, const struct listing *listing, bool offsets)
{
    render_code(out, listing, 0, listing->code.count, offsets);
    if (listing->data_size)
        buffer_text(out, "data:\n");
    vector_each (line, &listing->data)
        render_line(out, line, true);
    if (listing->undecoded_bytes)
        buffer_printf(out, "; %u bytes could not be decoded\n", listing->undecoded_bytes);
}

struct printer {
    struct buffer *out;
    const struct alignment *alignment;
    uint8_t *label_sides; // By label: a bit for each side that has it; 0 once it is printed.
};

enum {
    BOTH_SIDES = 3,
};

static const char signs[] = "?-+ "; // By the set of sides that have a line.

// Shows what differs between two changed lines that have the same text.
static void append_detail(struct buffer *out, const struct instruction *line, const struct instruction *other)
{
    const struct reference *reference = &line->reference;
    buffer_text(out, "  ;");
    for (uint32_t i = 0; i < line->size; i++)
        buffer_printf(out, " %02x", line->bytes[i]);
    if (line->relocation && (!other->relocation || other->relocation->kind != line->relocation->kind))
        buffer_printf(out, ", %s", relocation_kind_name(line->relocation->kind));
    if (reference->kind == REFERENCE_OUTSIDE && reference->position != other->reference.position)
        buffer_printf(out, ", 0x%" PRIx64, reference->position);
    if (reference->kind == REFERENCE_DATA && reference->identity != other->reference.identity)
        buffer_text(out, ", see the data");
}

static void print_labels(struct printer *printer, const struct aligned_row *row, unsigned sides)
{
    for (unsigned side = 0; side < 2; side++) {
        if (!(sides >> side & 1))
            continue;
        const struct instruction *line = row->sides[side];
        if (line->label && printer->label_sides[line->label])
            buffer_printf(printer->out, "%cL%u:\n", signs[printer->label_sides[line->label]], line->label);
        printer->label_sides[line->label] = 0;
    }
}

static void print_row(struct printer *printer, const struct aligned_row *row, unsigned sides)
{
    struct buffer *out = printer->out;
    print_labels(printer, row, sides);
    buffer_byte(out, (uint8_t)signs[sides]);
    for (unsigned side = 0; side < 2; side++) {
        if (sides >> side & 1)
            buffer_printf(out, " %04x", row->sides[side]->offset);
        else
            buffer_text(out, "     ");
    }
    const struct instruction *line = row->sides[sides >> 1];
    buffer_printf(out, "  %s", line->text);
    if (row->kind == ALIGNED_CHANGED && strcmp(row->base->text, row->diff->text) == 0)
        append_detail(out, line, row->sides[!(sides >> 1)]);
    end_with_note(out, line);
}

// In a run of changes, the removed lines come before the added ones.
static void print_rows(struct printer *printer, const struct aligned_row *row, const struct aligned_row *end)
{
    while (row < end) {
        const struct aligned_row *same = row;
        while (same < end && same->kind != ALIGNED_SAME)
            same++;
        for (unsigned side = 0; side < 2; side++)
            for (const struct aligned_row *changed = row; changed < same; changed++)
                if (changed->sides[side])
                    print_row(printer, changed, 1U << side);
        if (same == end)
            break;
        print_row(printer, same, BOTH_SIDES);
        row = same + 1;
    }
}

// A label that only one side has shows where a changed branch goes.
static bool is_worth_showing(const struct printer *printer, const struct aligned_row *row)
{
    if (row->kind != ALIGNED_SAME)
        return true;
    return printer->label_sides[row->base->label] == 1 || printer->label_sides[row->diff->label] == 2;
}

// Prints each run of changed rows with `context` rows around it. Returns whether there were any.
static bool print_changes(struct printer *printer, const struct aligned_rows *rows, const char *title, uint32_t context)
{
    size_t printed = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (!is_worth_showing(printer, &rows->items[i]))
            continue;
        size_t last = i;
        for (size_t next = i + 1; next < rows->count && next - last <= 2 * (size_t)context + 1; next++)
            last = is_worth_showing(printer, &rows->items[next]) ? next : last;
        printed = MIN(rows->count, last + context + 1);
        buffer_printf(printer->out, "@@ %s @@\n", title);
        print_rows(printer, rows->items + i - MIN(i, context), rows->items + printed);
        i = printed - 1;
    }
    return printed;
}

static void print_code(struct printer *printer, uint32_t context)
{
    const struct alignment *alignment = printer->alignment;
    const struct listing *base = alignment->base;
    const struct listing *diff = alignment->diff;
    buffer_printf(printer->out, "code: %u -> %u bytes, %zu -> %zu instructions; %s\n", base->code_size, diff->code_size,
                  base->code.count, diff->code.count, code_change_name(alignment->change));
    if (base->hot_size != base->code_size || diff->hot_size != diff->code_size)
        buffer_printf(printer->out, "cold code starts at %04x -> %04x\n", base->hot_size, diff->hot_size);
    if (base->undecoded_bytes || diff->undecoded_bytes)
        buffer_printf(printer->out, "%u -> %u bytes could not be decoded\n", base->undecoded_bytes,
                      diff->undecoded_bytes);
    if (!print_changes(printer, &alignment->code, "code", context) && alignment->reasons & DIFF_CODE)
        buffer_text(printer->out, "  the instructions read alike; where they or their data lie differs\n");
}

static void print_data(struct printer *printer, uint32_t context)
{
    const struct alignment *alignment = printer->alignment;
    bool differs = alignment->reasons & DIFF_DATA;
    vector_each (row, &alignment->data)
        differs |= row->kind != ALIGNED_SAME;
    if (!differs)
        return;
    buffer_printf(printer->out, "data: %u -> %u bytes\n", alignment->base->data_size, alignment->diff->data_size);
    if (!print_changes(printer, &alignment->data, "data", context))
        buffer_text(printer->out, "  only padding, or offsets that moved with the code\n");
}

static struct printer printer_of(struct buffer *out, const struct alignment *alignment, size_t first, size_t end,
                                 struct arena *arena)
{
    uint8_t *label_sides = arena_new(arena, uint8_t, 2 * end + 1);
    for (size_t i = first; i < end; i++)
        for (unsigned side = 0; side < 2; side++)
            if (alignment->code.items[i].sides[side])
                label_sides[alignment->code.items[i].sides[side]->label] |= (uint8_t)(1U << side);
    label_sides[0] = 0;
    return (struct printer){out, alignment, label_sides};
}

void render_rows(struct buffer *out, const struct alignment *alignment, size_t first, size_t end, struct arena *arena)
{
    end = MIN(end, alignment->code.count);
    struct printer printer = printer_of(out, alignment, first, end, arena);
    print_rows(&printer, alignment->code.items + first, alignment->code.items + end);
}

void render_diff(struct buffer *out, const struct alignment *alignment, uint32_t context, struct arena *arena)
{
    struct printer printer = printer_of(out, alignment, 0, alignment->code.count, arena);
    if (alignment->reasons & DIFF_CODE || alignment->hunks.count)
        print_code(&printer, context);
    print_data(&printer, context);
    render_table_diffs(out, alignment, arena);
}

// An indented line belongs to the last one that is not, which is shown with it.
static void print_table_line(struct buffer *out, char mark, const char *line, const char **heading)
{
    if (*heading && line[0] == ' ')
        buffer_printf(out, "  %s\n", *heading);
    *heading = NULL;
    buffer_printf(out, "%c %s\n", mark, line);
}

static void print_table_changes(struct buffer *out, const struct table *base, const struct table *diff,
                                struct arena *arena)
{
    const uint32_t *matches = match_sequences(&(struct key_pair){base->keys.items, diff->keys.items}, 1,
                                              (uint32_t)base->keys.count, (uint32_t)diff->keys.count, arena);
    const char *heading = NULL;
    for (size_t x = 0, y = 0; x <= base->lines.count; x++) {
        bool past_end = x == base->lines.count;
        if (!past_end && matches[x] == NO_MATCH) {
            print_table_line(out, '-', base->lines.items[x], &heading);
            continue;
        }
        for (; y < (past_end ? diff->lines.count : matches[x]); y++)
            print_table_line(out, '+', diff->lines.items[y], &heading);
        if (!past_end && diff->lines.items[y++][0] != ' ')
            heading = diff->lines.items[y - 1];
    }
}

void render_table_diffs(struct buffer *out, const struct alignment *alignment, struct arena *arena)
{
    for (enum output_part part = OUTPUT_GC; part < OUTPUT_OUTCOME; part++) {
        if (!(alignment->reasons >> part & 1))
            continue;
        buffer_printf(out, "%s:", output_part_name(part));
        if (part == OUTPUT_GC)
            buffer_printf(out, " %u -> %u bytes", alignment->base->output->gc_info_size,
                          alignment->diff->output->gc_info_size);
        buffer_byte(out, '\n');
        struct table base = table_of(alignment, 0, part, arena);
        struct table diff = table_of(alignment, 1, part, arena);
        size_t before = out->size;
        print_table_changes(out, &base, &diff, arena);
        if (out->size == before)
            buffer_text(out, "  only offsets that moved with the code\n");
    }
}
