// Prints IL. The edges of the EH regions are sorted by offset and merged with the instructions as braces.
#include "jitiface/il/print.h"

#include <inttypes.h>

enum {
    INDENT = 4,
    DEEPEST_INDENT = 16
};

struct brace {
    uint64_t offset, other_end;
    const char *opens; // NULL for a closing brace.
    const struct il_clause *clause;
    bool has_token;
};

struct printer {
    struct buffer *out;
    const struct il_body *body;
    const struct il_names *names;
    VECTOR(struct brace) braces;
    size_t next_brace;
    unsigned depth;
    bool *is_target;
};

static void add_region(struct printer *printer, struct brace open)
{
    vector_push(&printer->braces, open);
    if (open.other_end > open.offset)
        vector_push(&printer->braces, (struct brace){open.other_end, open.offset, .clause = open.clause});
}

static void add_clause(struct printer *printer, const struct il_clause *clause)
{
    uint64_t start = clause->try_offset, handler = clause->handler_offset;
    const struct il_clause *previous = clause == printer->body->clauses ? NULL : clause - 1;
    if (!previous || previous->try_offset != start || previous->try_length != clause->try_length)
        add_region(printer, (struct brace){start, start + clause->try_length, "try", clause, false});

    struct brace open = {handler, handler + clause->handler_length, "catch", clause, false};
    if (clause->flags & IL_CLAUSE_FILTER)
        add_region(printer, (struct brace){clause->token_or_filter_offset, handler, "filter", clause, false});
    else if (clause->flags & (IL_CLAUSE_FINALLY | IL_CLAUSE_FAULT))
        open.opens = clause->flags & IL_CLAUSE_FINALLY ? "finally" : "fault";
    else
        open.has_token = true;
    add_region(printer, open);
}

// At one offset, regions close first, and then the larger ones open.
static int compare_braces(const void *left, const void *right)
{
    const struct brace *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (!a->opens != !b->opens)
        return a->opens ? 1 : -1;
    return COMPARE(b->other_end, a->other_end);
}

static void mark_targets(struct printer *printer)
{
    struct il_instruction instruction;
    for (uint32_t offset = 0; il_decode(printer->body, offset, &instruction); offset = instruction.end)
        for (uint32_t i = 0; i < instruction.target_count; i++)
            printer->is_target[MIN((uint64_t)il_target(&instruction, i), printer->body->size)] = true;
}

static void indent(struct printer *printer)
{
    buffer_printf(printer->out, "%*s", (int)MIN(printer->depth, DEEPEST_INDENT) * INDENT, "");
}

static void print_token(struct printer *printer, uint32_t token)
{
    buffer_byte(printer->out, ' ');
    size_t before = printer->out->size;
    if (printer->names)
        printer->names->append(printer->names->context, token, printer->out);
    if (printer->out->size == before)
        buffer_printf(printer->out, "0x%08x", token);
}

static bool brace_is_due(const struct printer *printer, uint64_t offset)
{
    return printer->next_brace < printer->braces.count && printer->braces.items[printer->next_brace].offset <= offset;
}

static void print_braces(struct printer *printer, uint64_t offset)
{
    while (brace_is_due(printer, offset)) {
        const struct brace *brace = &printer->braces.items[printer->next_brace++];
        printer->depth -= !brace->opens;
        indent(printer);
        buffer_text(printer->out, brace->opens ? brace->opens : "}\n");
        if (!brace->opens)
            continue;
        if (brace->has_token)
            print_token(printer, brace->clause->token_or_filter_offset);
        bool is_empty = brace->other_end <= brace->offset;
        buffer_text(printer->out, is_empty ? " { }\n" : " {\n");
        printer->depth += !is_empty;
    }
}

static void print_targets(struct printer *printer, const struct il_instruction *instruction)
{
    bool is_switch = instruction->opcode->operand == IL_OPERAND_SWITCH;
    buffer_text(printer->out, is_switch ? " (" : " ");
    for (uint32_t i = 0; i < instruction->target_count; i++)
        buffer_printf(printer->out, "%sIL_%04x", i ? ", " : "", (uint32_t)il_target(instruction, i));
    buffer_text(printer->out, is_switch ? ")" : "");
}

static void print_operand(struct printer *printer, const struct il_instruction *instruction)
{
    union {
        int64_t bits;
        float single;
        double twice;
    } number = {instruction->operand};

    switch (instruction->opcode->operand) {
    case IL_OPERAND_NONE:
        break;
    case IL_OPERAND_FLOAT32:
        buffer_printf(printer->out, " %.9g", number.single);
        break;
    case IL_OPERAND_FLOAT64:
        buffer_printf(printer->out, " %.17g", number.twice);
        break;
    case IL_OPERAND_TOKEN:
        print_token(printer, (uint32_t)instruction->operand);
        break;
    case IL_OPERAND_TARGET8:
    case IL_OPERAND_TARGET32:
    case IL_OPERAND_SWITCH:
        print_targets(printer, instruction);
        break;
    default:
        buffer_printf(printer->out, " %" PRId64, instruction->operand);
    }
}

// A run of nops stops at a label or a brace, so that every label has its line.
static uint32_t end_of_nops(const struct printer *printer, uint32_t offset)
{
    const struct il_body *body = printer->body;
    do
        offset++;
    while (offset < body->size && body->bytes[offset] == IL_NOP && !printer->is_target[offset] &&
           !brace_is_due(printer, offset));
    return offset;
}

// Returns the offset of the next line.
static uint32_t print_instruction(struct printer *printer, uint32_t offset)
{
    struct il_instruction instruction;
    if (!il_decode(printer->body, offset, &instruction)) {
        buffer_printf(printer->out, ".byte 0x%02x", printer->body->bytes[offset]);
        return offset + 1;
    }
    buffer_text(printer->out, instruction.opcode->name);
    print_operand(printer, &instruction);
    if (instruction.code != IL_NOP)
        return instruction.end;
    uint32_t end = end_of_nops(printer, offset);
    if (end - offset > 1)
        buffer_printf(printer->out, " x%u", end - offset);
    return end;
}

void il_print(struct buffer *out, const struct il_body *body, const struct il_names *names)
{
    struct printer printer = {out, body, names, .is_target = allocate_zeroed((size_t)body->size + 1, sizeof(bool))};
    mark_targets(&printer);
    for (uint32_t i = 0; i < body->clause_count; i++)
        add_clause(&printer, &body->clauses[i]);
    vector_sort(&printer.braces, compare_braces);

    for (uint32_t offset = 0; offset < body->size;) {
        print_braces(&printer, offset);
        indent(&printer);
        buffer_printf(out, "IL_%04x: ", offset);
        offset = print_instruction(&printer, offset);
        buffer_byte(out, '\n');
    }
    print_braces(&printer, UINT64_MAX);
    vector_free(&printer.braces);
    free(printer.is_target);
}
