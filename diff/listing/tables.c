// Formats GC, EH, unwind and debug information. Every bit that the verdict compares shows in some line. A line's key is
// its text, with each native offset replaced by its `point` in the alignment, so that lines which only moved match.
#include "diff/listing/internal.h"

#include "jitiface/context/print.h"

#include <inttypes.h>

enum {
    BYTES_A_LINE = 16,
    LONGEST_UNWIND_CODE = 6,
};

struct writer {
    const struct alignment *alignment;
    unsigned side;
    const struct output *output;
    const struct machine *machine;
    struct arena *arena;
    struct table table;
    struct buffer line;
    size_t hashed; // How much of the line is in the key.
    uint64_t key;
};

static void hash_text_so_far(struct writer *writer)
{
    const char *text = buffer_string(&writer->line) + writer->hashed;
    writer->key = hash_word(writer->key, hash_bytes(text, strlen(text)).low);
}

static void end_line(struct writer *writer)
{
    hash_text_so_far(writer);
    arena_push(writer->arena, &writer->table.lines, arena_string(writer->arena, buffer_string(&writer->line)));
    arena_push(writer->arena, &writer->table.keys, writer->key);
    writer->line.size = writer->hashed = writer->key = 0;
}

static uint64_t point_of(const struct writer *writer, uint32_t offset)
{
    const struct aligned_rows *rows = &writer->alignment->code;
    const struct aligned_row *row = alignment_row_at(writer->alignment, writer->side, offset);
    if (row)
        return (uint64_t)row->point << 32 | (offset - row->sides[writer->side]->offset);
    return (uint64_t)rows->count << 32 | (offset - writer->alignment->sides[writer->side]->code_size);
}

// Shows a number, but gives the line's key `stands_for` in its place.
static void put_keyed(struct writer *writer, const char *before, bool in_hex, uint32_t number, uint64_t stands_for)
{
    buffer_text(&writer->line, before);
    hash_text_so_far(writer);
    buffer_printf(&writer->line, in_hex ? "%04x" : "%u", number);
    writer->hashed = writer->line.size;
    writer->key = hash_word(writer->key, stands_for);
}

static void put_offset(struct writer *writer, const char *before, uint32_t offset)
{
    put_keyed(writer, before, true, offset, point_of(writer, offset));
}

static void put_range(struct writer *writer, const char *before, uint32_t start, uint32_t end)
{
    put_offset(writer, before, start);
    put_offset(writer, "..", end);
}

static void put_hex(struct writer *writer, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer_printf(&writer->line, "%s%02x", i ? " " : "", bytes[i]);
}

static void put_name(struct writer *writer, const char *const *names, size_t count, uint32_t value)
{
    if (value < count && names[value])
        buffer_text(&writer->line, names[value]);
    else
        buffer_printf(&writer->line, "kind 0x%x", value);
}

static void write_gc(struct writer *writer)
{
    const struct output *output = writer->output;
    for (uint32_t at = 0; at < output->gc_info_size; at += BYTES_A_LINE) {
        buffer_printf(&writer->line, "byte %u: ", at);
        put_hex(writer, output->gc_info + at, MIN(BYTES_A_LINE, output->gc_info_size - at));
        end_line(writer);
    }
}

static void write_eh(struct writer *writer)
{
    static const char *const kinds[] = {[0] = "catch", [1] = "filtered", [2] = "finally", [4] = "fault"};
    vector_each (clause, &writer->output->eh_clauses) {
        put_range(writer, "try ", clause->try_start, clause->try_end);
        buffer_text(&writer->line, ", ");
        put_name(writer, kinds, COUNT_OF(kinds), clause->flags & 7);
        put_range(writer, " ", clause->handler_start, clause->handler_end);
        if (clause->flags & EH_CLAUSE_FILTER)
            put_offset(writer, ", filter ", clause->token_or_filter);
        else if (clause->token_or_filter)
            buffer_printf(&writer->line, ", class 0x%08x", clause->token_or_filter);
        if (clause->flags > 7)
            buffer_printf(&writer->line, ", flags 0x%x", clause->flags);
        end_line(writer);
    }
}

// `start` is the native offset of the code that the information covers.
static void write_unwind_codes(struct writer *writer, struct reader reader, uint32_t start)
{
    bool has_offset = writer->machine->target->unwind_format == UNWIND_FORMAT_X64;
    while (reader_left(&reader)) {
        uint8_t code[LONGEST_UNWIND_CODE] = {0};
        memcpy(code, reader.next, MIN(sizeof code, reader_left(&reader)));
        if (has_offset)
            put_offset(writer, "  at ", start + code[0]);
        buffer_text(&writer->line, has_offset ? ": " : "  ");
        size_t size = writer->machine->unwind_code(code, &writer->line);
        size = MIN(size, reader_left(&reader));
        reader_take(&reader, size);
        buffer_text(&writer->line, " (");
        put_hex(writer, code + has_offset, size - has_offset);
        buffer_text(&writer->line, ")");
        end_line(writer);
    }
}

static void write_x64_unwind_header(struct writer *writer, struct reader *reader, uint32_t start)
{
    const uint8_t *header = reader_take(reader, 4);
    buffer_printf(&writer->line, "  version %u, flags %u, %u slots, frame 0x%02x", header[0] & 7, header[0] >> 3,
                  header[2], header[3]);
    put_offset(writer, ", prolog ends at ", start + header[1]);
    end_line(writer);
}

static void write_arm_unwind_header(struct writer *writer, struct reader *reader, uint32_t start)
{
    const uint32_t length_mask = 0x3ffff;
    bool thumb = writer->machine->target->thumb_bit;
    uint32_t unit = thumb ? 2 : 4;
    uint32_t header = 0;
    reader_copy(reader, &header, sizeof header);
    buffer_printf(&writer->line, "  header 0x%08x", header & ~length_mask);
    put_offset(writer, ", ends at ", start + (header & length_mask) * unit);
    uint32_t epilogs = header >> (22 + thumb) & 31;
    if (header >> (22 + thumb) == 0 && reader_left(reader) >= sizeof epilogs) {
        reader_copy(reader, &epilogs, sizeof epilogs);
        buffer_printf(&writer->line, ", extension 0x%08x", epilogs);
        epilogs &= 0xffff;
    }
    end_line(writer);
    bool packed = header >> 21 & 1;
    for (uint32_t scope = 0; !packed && epilogs && reader_left(reader) >= sizeof scope; epilogs--) {
        reader_copy(reader, &scope, sizeof scope);
        put_offset(writer, "  epilog at ", start + (scope & length_mask) * unit);
        buffer_printf(&writer->line, ", scope 0x%08x", scope & ~length_mask);
        end_line(writer);
    }
}

static void write_unwind(struct writer *writer)
{
    static const char *const kinds[] = {"body", "handler", "filter"};
    vector_each (info, &writer->output->unwind_infos) {
        uint32_t origin = info->cold ? writer->alignment->sides[writer->side]->hot_size : 0;
        buffer_text(&writer->line, info->cold ? "cold " : "");
        put_name(writer, kinds, COUNT_OF(kinds), info->kind);
        put_range(writer, " ", origin + info->start, origin + info->end);
        writer->key = hash_word(writer->key, info->cold);
        end_line(writer);
        struct reader reader = reader_of(info->bytes, info->size);
        if (info->size >= 4 && writer->machine->target->unwind_format == UNWIND_FORMAT_X64)
            write_x64_unwind_header(writer, &reader, origin + info->start);
        else if (info->size >= 4)
            write_arm_unwind_header(writer, &reader, origin + info->start);
        write_unwind_codes(writer, reader, origin + info->start);
    }
}

void append_il_offset(struct buffer *out, uint32_t offset)
{
    static const char *const special[] = {"no IL", "prolog", "epilog"};
    if (offset >= IL_EPILOG)
        buffer_text(out, special[IL_NO_MAPPING - offset]);
    else
        buffer_printf(out, "IL_%04x", offset);
}

void append_variable_name(struct buffer *out, uint32_t number)
{
    static const char *const special[] = {"the varargs handle", "the return buffer", "the generic context"};
    if (~number < COUNT_OF(special))
        buffer_text(out, special[~number]);
    else
        buffer_printf(out, "variable %d", (int32_t)number);
}

static void put_il_offset(struct writer *writer, uint32_t offset, uint32_t source)
{
    static const char *const sources[] = {"sequence point", "stack empty", "call site", "end unknown", "call"};
    buffer_text(&writer->line, ": ");
    append_il_offset(&writer->line, offset);
    for (size_t bit = 0; bit < COUNT_OF(sources); bit++)
        if (source >> bit & 1)
            buffer_printf(&writer->line, ", %s", sources[bit]);
    if (source >> COUNT_OF(sources))
        buffer_printf(&writer->line, ", source 0x%x", source);
}

// By VarLocType. Each % takes the next word of the location: %r as a register, %d as a stack offset, %u as a number.
static void put_location(struct writer *writer, const struct variable_range *variable)
{
    static const char *const forms[] = {"%r",
                                        "[%r]",
                                        "float register %u",
                                        "[%r%d]",
                                        "[[%r%d]]",
                                        "%r and %r",
                                        "%r and [%r%d]",
                                        "[%r%d] and %r",
                                        "two slots at [%r%d]"};
    const char *form = variable->location_kind < COUNT_OF(forms) ? forms[variable->location_kind] : "";
    const uint32_t *word = variable->location;
    if (!*form)
        buffer_printf(&writer->line, "location kind %u", variable->location_kind);
    for (; *form; form++) {
        if (*form != '%')
            buffer_byte(&writer->line, (uint8_t)*form);
        else if (*++form == 'r')
            append_register_name(&writer->line, writer->machine, *word++);
        else
            buffer_printf(&writer->line, *form == 'd' ? "%+d" : "%d", (int32_t)*word++);
    }
    for (; word < variable->location + COUNT_OF(variable->location); word++)
        if (*word)
            buffer_printf(&writer->line, ", word %td 0x%x", word - variable->location, *word);
}

static void end_line_with_other(struct writer *writer, uint32_t other)
{
    if (other)
        buffer_printf(&writer->line, ", other 0x%x", other);
    end_line(writer);
}

// One more inline renumbers all the later nodes, so in trees of two sizes a node is known by its method.
static void put_node(struct writer *writer, const char *before, uint32_t node)
{
    const struct output *other = writer->alignment->sides[!writer->side]->output;
    size_t count = writer->output->inline_tree.count;
    bool by_method = count != other->inline_tree.count && node < count;
    put_keyed(writer, before, false, node, by_method ? writer->output->inline_tree.items[node].method : node);
}

static void write_debug(struct writer *writer)
{
    const struct output *output = writer->output;
    vector_each (boundary, &output->boundaries) {
        put_offset(writer, "boundary at ", boundary->native_offset);
        put_il_offset(writer, boundary->il_offset, boundary->source);
        end_line(writer);
    }
    vector_each (variable, &output->variables) {
        append_variable_name(&writer->line, variable->number);
        put_range(writer, " from ", variable->start, variable->end);
        buffer_text(&writer->line, " in ");
        put_location(writer, variable);
        end_line_with_other(writer, variable->other);
    }
    vector_each (node, &output->inline_tree) {
        put_node(writer, "inline node ", (uint32_t)(node - output->inline_tree.items));
        buffer_printf(&writer->line, ", method 0x%" PRIx64, node->method);
        put_node(writer, ", child ", node->child);
        put_node(writer, ", sibling ", node->sibling);
        put_il_offset(writer, node->il_offset, 0);
        end_line_with_other(writer, node->other);
    }
    vector_each (mapping, &output->rich_mappings) {
        put_node(writer, "inline node ", mapping->inline_node);
        put_offset(writer, " at ", mapping->native_offset);
        put_il_offset(writer, mapping->il_offset, mapping->source);
        end_line(writer);
    }
    vector_each (word, &output->other_reports) {
        buffer_printf(&writer->line, "reported word %td: 0x%" PRIx64, word - output->other_reports.items, *word);
        end_line(writer);
    }
}

struct table table_of(const struct alignment *alignment, unsigned side, enum output_part part, struct arena *arena)
{
    static void (*const writers[OUTPUT_OUTCOME])(struct writer *) = {
        [OUTPUT_GC] = write_gc, [OUTPUT_EH] = write_eh, [OUTPUT_UNWIND] = write_unwind, [OUTPUT_DEBUG] = write_debug};
    const struct output *output = alignment->sides[side]->output;
    struct writer writer = {.alignment = alignment,
                            .side = side,
                            .output = output,
                            .machine = machine_of(output->target.architecture),
                            .arena = arena};
    if (writers[part])
        writers[part](&writer);
    struct notifications notifications = notifications_of(output, 1U << part, arena);
    vector_each (notification, &notifications) {
        notification_print(&writer.line, *notification);
        end_line(&writer);
    }
    buffer_free(&writer.line);
    return writer.table;
}
