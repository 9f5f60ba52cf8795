// Lists read-only data. It is cut into lines by how the code uses it, and a reference to it is identified by the
// constant's content, so that a constant that has only moved is no change.
#include "diff/listing/internal.h"

#include "diff/relocation/field.h"

#include <inttypes.h>

enum {
    WIDEST = 64, // The widest load, and the largest alignment.
    PLAIN_LINE = 16,
    TABLE_REACH = 8, // Instructions from taking a jump table's address to taking that of its base.
};

// How the code uses the data that starts at one byte.
struct use {
    bool referred;
    uint8_t load_size;
    bool table;          // It starts a jump table,
    uint32_t table_base; // whose entries count from this native offset.
    const struct site *site;
};

struct data_section {
    struct lister *lister;
    uint8_t *bytes;
    struct use *uses; // One for each byte.
    uint32_t size;
};

static void append_real_number(struct buffer *out, const uint8_t *bytes, uint32_t size)
{
    float narrow = 0;
    double wide = 0;
    if (size == sizeof narrow) {
        memcpy(&narrow, bytes, size);
        buffer_printf(out, " ; %.9g", narrow);
    } else if (size == sizeof wide) {
        memcpy(&wide, bytes, size);
        buffer_printf(out, " ; %.17g", wide);
    }
}

const char *data_pattern(struct lister *lister, const uint8_t *bytes, uint32_t size, bool loaded)
{
    static const char *const directives[] = {[1] = ".byte", [2] = ".short", [4] = ".long", [8] = ".quad"};
    uint32_t unit = MIN(8, size & (0 - size));
    struct buffer *out = lister->scratch;
    out->size = 0;
    buffer_text(out, directives[unit]);
    for (uint32_t at = 0; at < size; at += unit) {
        uint64_t value = 0;
        memcpy(&value, bytes + at, unit);
        buffer_printf(out, "%s 0x%0*" PRIx64, at ? "," : "", 2 * (int)unit, value);
    }
    if (loaded)
        append_real_number(out, bytes, size);
    return arena_string(lister->arena, buffer_string(out));
}

static void gather_blocks(struct data_section *section)
{
    const struct lister *lister = section->lister;
    const struct output *output = lister->listing->output;
    for (uint32_t i = 0; i < output->blocks.count; i++) {
        uint32_t start = lister->data_starts[i];
        uint32_t size = output->blocks.items[i].role == BLOCK_DATA ? output->blocks.items[i].size : 0;
        copy_bytes(section->bytes + start, lister->blocks[i], size);
        struct sites sites = sites_in_block(lister->sites, i);
        vector_each (site, &sites)
            if (site->at < size)
                section->uses[start + site->at].site = site;
    }
}

// The entries of an x64 or arm64 jump table count from a label, whose address the code takes just after the table's.
static void find_table_base(const struct instructions *code, size_t index, struct use *use)
{
    for (size_t i = index + 1; i < MIN(code->count, index + TABLE_REACH); i++) {
        const struct reference *reference = &code->items[i].reference;
        if (reference->kind == REFERENCE_CODE) {
            use->table = !reference->branch;
            use->table_base = (uint32_t)reference->position;
            return;
        }
    }
}

static void gather_uses(struct data_section *section)
{
    const struct instructions *code = &section->lister->listing->code;
    for (size_t i = 0; i < code->count; i++) {
        const struct reference *reference = &code->items[i].reference;
        if (reference->kind != REFERENCE_DATA)
            continue;
        struct use *use = &section->uses[reference->position];
        use->referred = true;
        use->load_size = (uint8_t)MAX(use->load_size, reference->load_size);
        if (!reference->load_size)
            find_table_base(code, i, use);
    }
}

// Bytes before the next thing that is referred to or relocated, up to `limit`.
static uint32_t run_length(const struct data_section *section, uint32_t at, uint32_t limit)
{
    uint32_t size = 1;
    while (size < limit && at + size < section->size && !section->uses[at + size].referred &&
           !section->uses[at + size].site)
        size++;
    return size;
}

static uint32_t without_final_zeroes(const uint8_t *bytes, uint32_t size)
{
    while (size && !bytes[size - 1])
        size--;
    return size;
}

static bool is_padding(const struct data_section *section, uint32_t at)
{
    uint32_t size = run_length(section, at, WIDEST);
    return !section->uses[at].referred && !section->uses[at].site && size < WIDEST &&
           !without_final_zeroes(section->bytes + at, size);
}

static bool read_table_entry(const struct data_section *section, const struct use *table, struct instruction *line)
{
    const struct listing *listing = section->lister->listing;
    uint32_t entry = 0;
    if (!table->table || run_length(section, line->offset, sizeof entry) < sizeof entry)
        return false;
    memcpy(&entry, line->bytes, sizeof entry);
    uint32_t position = table->table_base + entry;
    uint32_t index = listing_find(listing, position);
    if (index == NO_INSTRUCTION || listing->code.items[index].offset != position)
        return false;
    line->size = sizeof entry;
    line->pattern = ".long " PLACEHOLDER " - " ORIGIN_PLACEHOLDER;
    line->reference = (struct reference){.kind = REFERENCE_CODE, .origin = table->table_base, .position = position};
    return true;
}

static void read_relocated(const struct data_section *section, struct instruction *line)
{
    const struct relocation_field *field =
        relocation_field_of(section->lister->listing->output->target.architecture, line->relocation->kind);
    line->size = MIN(field ? field->size : 4, section->size - line->offset);
    line->pattern = line->size == 8 ? ".quad " PLACEHOLDER : ".long " PLACEHOLDER;
    if (line->relocation->kind == RELOCATION_RELATIVE32)
        line->pattern = ".long " PLACEHOLDER " - .";
    line->reference = reference_of_site(section->lister, line->relocation, 0);
    line->reference.identity = hash_word(line->reference.identity, line->relocation->kind);
}

static void cut_into_lines(struct data_section *section)
{
    struct lister *lister = section->lister;
    struct use *table = &section->uses[0];
    for (uint32_t at = 0; at < section->size;) {
        struct use *use = &section->uses[at];
        table = use->referred ? use : table;
        if (is_padding(section, at)) {
            at += run_length(section, at, WIDEST);
            continue;
        }
        struct instruction line = {
            .kind = INSTRUCTION_DATA, .offset = at, .bytes = section->bytes + at, .relocation = use->site};
        if (use->site) {
            read_relocated(section, &line);
        } else if (!read_table_entry(section, table, &line)) {
            use->table = false;
            table = use;
            line.size = run_length(section, at, use->load_size ? use->load_size : PLAIN_LINE);
            line.pattern = data_pattern(lister, line.bytes, line.size, use->load_size);
        }
        arena_push(lister->arena, &lister->listing->data, line);
        at += line.size;
    }
}

// Identifies a constant by its content. A jump table's entries change with the code, and are compared as lines instead.
static void identify(const struct data_section *section, struct reference *reference)
{
    uint32_t at = (uint32_t)reference->position;
    if (section->uses[at].table || section->uses[at].site)
        return;
    uint32_t size =
        reference->load_size ? MIN(reference->load_size, section->size - at) : run_length(section, at, WIDEST);
    reference->identity = hash_bytes(section->bytes + at, without_final_zeroes(section->bytes + at, size)).low;
}

void list_data(struct lister *lister)
{
    uint32_t size = lister->listing->data_size;
    struct data_section section = {lister, arena_new(lister->arena, uint8_t, size),
                                   arena_new(lister->arena, struct use, size), size};
    gather_blocks(&section);
    gather_uses(&section);
    cut_into_lines(&section);
    vector_each (instruction, &lister->listing->code)
        if (instruction->reference.kind == REFERENCE_DATA)
            identify(&section, &instruction->reference);
}
