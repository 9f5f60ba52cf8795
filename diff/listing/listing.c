// Builds a listing: decodes the code in one linear sweep, labels what is referred to, and formats the lines.
#include "diff/listing/internal.h"

#include "diff/relocation/field.h"
#include "support/search.h"

#include <inttypes.h>
#include <stdio.h>

struct sweep {
    struct lister *lister;
    struct decoder *decoder;
    uint32_t block, start;  // `start` is the block's native offset.
    uint8_t *filled;        // The block, with the machine's filler in relocation fields.
    uint8_t *literal_sizes; // By offset in the block: what an earlier instruction loads from there.
    struct sites sites;     // Those at or after the current instruction.
    bool after_site;
};

static const struct site *site_within(struct sweep *sweep, uint32_t at, uint32_t size)
{
    enum architecture architecture = sweep->lister->listing->output->target.architecture;
    for (; sweep->sites.count; sweep->sites.items++, sweep->sites.count--) {
        const struct site *site = sweep->sites.items;
        const struct relocation_field *field = relocation_field_of(architecture, site->kind);
        if ((uint64_t)site->at + (field ? field->size : 1) > at)
            return site->at < at + size ? site : NULL;
    }
    return NULL;
}

static void format_undecoded(struct decoding *decoding, const uint8_t *bytes)
{
    char *end = stpcpy(decoding->text, ".undecoded");
    for (uint32_t i = 0; i < decoding->size; i++)
        end += snprintf(end, sizeof " 0x00", " 0x%02x", bytes[i]);
}

static void attach_reference(struct sweep *sweep, struct decoding *decoding, struct instruction *instruction)
{
    struct lister *lister = sweep->lister;
    if (decoding->site)
        instruction->reference = reference_of_site(lister, decoding->site, decoding->bias);
    else
        reference_from_text(lister, sweep->block, decoding, &instruction->reference);
    instruction->reference.branch = decoding->branch;
    instruction->reference.load_size = decoding->load_size;
    if (decoding->site && !strstr(decoding->text, PLACEHOLDER))
        instruction->pattern = arena_printf(lister->arena, "%s ; %s(" PLACEHOLDER ")", decoding->text,
                                            relocation_kind_name(decoding->site->kind));
    else
        instruction->pattern = arena_string(lister->arena, decoding->text);
}

// Most instructions refer to nothing, and their hashes follow from their bytes.
static void reuse_fuzzy_hashes(const struct machine *machine, const struct decoding *decoding,
                               struct instruction *instruction)
{
    if (!decoding->cached_hashes || decoding->site || decoding->after_site ||
        instruction->reference.kind != REFERENCE_NONE)
        return;
    if (!decoding->cached_hashes->exact) {
        set_fuzzy_hashes(instruction, machine);
        *decoding->cached_hashes = instruction->hashes;
    }
    instruction->hashes = *decoding->cached_hashes;
}

static uint32_t list_instruction(struct sweep *sweep, uint32_t at, uint32_t code_size)
{
    struct lister *lister = sweep->lister;
    const struct block *block = &lister->listing->output->blocks.items[sweep->block];
    uint32_t literal_size = MIN(sweep->literal_sizes[at], code_size - at);
    uint32_t size = literal_size ? literal_size : lister->machine->length(sweep->filled + at, code_size - at);
    for (uint32_t i = 1; i < size; i++)
        size = sweep->literal_sizes[at + i] ? i : size;

    struct decoding decoding = {.block = sweep->filled,
                                .at = at,
                                .size = size,
                                .block_size = block->size,
                                .block_address = block->address,
                                .site = site_within(sweep, at, size),
                                .after_site = sweep->after_site};
    struct instruction instruction = {.offset = sweep->start + at,
                                      .size = size,
                                      .bytes = lister->blocks[sweep->block] + at,
                                      .relocation = decoding.site};
    if (literal_size) {
        instruction.kind = INSTRUCTION_DATA;
        (void)snprintf(decoding.text, sizeof decoding.text, "%s", data_pattern(lister, instruction.bytes, size, true));
    } else if (decoder_format(sweep->decoder, &decoding)) {
        lister->machine->find_reference(&decoding);
    } else {
        instruction.kind = INSTRUCTION_UNDECODED;
        lister->listing->undecoded_bytes += size;
        format_undecoded(&decoding, instruction.bytes);
    }
    attach_reference(sweep, &decoding, &instruction);
    reuse_fuzzy_hashes(lister->machine, &decoding, &instruction);
    if (decoding.relative && decoding.load_size && decoding.position > at && decoding.position < code_size)
        sweep->literal_sizes[decoding.position] = (uint8_t)decoding.load_size;
    sweep->after_site = decoding.site;
    arena_push(lister->arena, &lister->listing->code, instruction);
    return size;
}

// Makes room for the block's instructions, and prefetches their cache entries.
static void look_ahead(struct sweep *sweep, uint32_t block_size)
{
    struct lister *lister = sweep->lister;
    struct instructions *code = &lister->listing->code;
    for (uint32_t at = 0, size; at < block_size; at += size, code->capacity++) {
        size = lister->machine->length(sweep->filled + at, block_size - at);
        decoder_prefetch(sweep->decoder, sweep->filled + at, size);
    }
    struct instruction *room = arena_new(lister->arena, struct instruction, code->capacity);
    copy_bytes(room, code->items, code->count * sizeof *room);
    code->items = room;
}

static bool list_block(struct lister *lister, uint32_t index, struct error *error)
{
    const struct machine *machine = lister->machine;
    const struct output *output = lister->listing->output;
    const struct block *block = &output->blocks.items[index];
    struct sweep sweep = {.lister = lister,
                          .decoder = decoder_start(machine, error),
                          .block = index,
                          .start = index ? lister->listing->hot_size : 0,
                          .filled = arena_copy(lister->arena, block->bytes, block->size),
                          .literal_sizes = arena_new(lister->arena, uint8_t, block->size),
                          .sites = sites_in_block(lister->sites, index)};
    sites_fill(sweep.sites, output->target.architecture, sweep.filled, block->size, machine->filler);
    if (!sweep.decoder)
        return false;
    look_ahead(&sweep, block->size);
    for (uint32_t at = 0; at < block->size;)
        at += list_instruction(&sweep, at, block->size);
    return true;
}

static void lay_out(struct lister *lister)
{
    struct listing *listing = lister->listing;
    const struct output *output = listing->output;
    lister->sites = output_sites(output, lister->arena);
    lister->blocks = arena_new(lister->arena, uint8_t *, output->blocks.count);
    lister->data_starts = arena_new(lister->arena, uint32_t, output->blocks.count);
    for (uint32_t i = 0; i < output->blocks.count; i++) {
        const struct block *block = &output->blocks.items[i];
        lister->blocks[i] = arena_copy(lister->arena, block->bytes, block->size);
        sites_fill(sites_in_block(lister->sites, i), output->target.architecture, lister->blocks[i], block->size, 0);
        uint32_t code_size = block->role == BLOCK_DATA ? 0 : block->size;
        listing->hot_size += i ? 0 : code_size;
        listing->code_size += code_size;
        lister->data_starts[i] = listing->data_size;
        listing->data_size += block->size - code_size;
    }
}

uint32_t listing_find(const struct listing *listing, uint64_t offset)
{
    if (offset >= listing->code_size)
        return NO_INSTRUCTION;
    return (uint32_t)partition_point(i, listing->code.count, listing->code.items[i].offset <= offset) - 1;
}

static void link_lines(struct lister *lister, struct instructions *lines)
{
    struct listing *listing = lister->listing;
    vector_each (line, lines) {
        struct reference *reference = &line->reference;
        line->destination =
            reference->kind == REFERENCE_CODE ? listing_find(listing, reference->position) : NO_INSTRUCTION;
        if (line->destination != NO_INSTRUCTION) {
            struct instruction *destination = &listing->code.items[line->destination];
            destination->label = 1;
            reference->identity = hash_word(reference->identity, reference->position - destination->offset);
        }
        if (!line->hashes.exact)
            set_fuzzy_hashes(line, lister->machine);
    }
}

static void number_labels(struct listing *listing)
{
    uint32_t count = 0;
    vector_each (instruction, &listing->code) {
        instruction->label = instruction->label ? ++count : 0;
        bool refers = instruction->destination != NO_INSTRUCTION;
        instruction->hashes.surroundings =
            hash_word(instruction->label != 0, refers ? listing->code.items[instruction->destination].hashes.exact : 0);
    }
}

static void append_reference(struct buffer *out, const struct listing *listing, const struct instruction *line)
{
    const struct reference *reference = &line->reference;
    if (reference->kind == REFERENCE_OUTSIDE) {
        buffer_text(out, reference->name);
    } else if (reference->kind == REFERENCE_DATA) {
        buffer_printf(out, "data+0x%" PRIx64, reference->position);
    } else {
        const struct instruction *destination = &listing->code.items[line->destination];
        buffer_printf(out, "L%u", destination->label);
        if (reference->position != destination->offset)
            buffer_printf(out, "+%" PRIu64, reference->position - destination->offset);
    }
}

static void format_lines(const struct listing *listing, struct instructions *lines, struct arena *arena)
{
    LOCAL_BUFFER(text);
    vector_each (line, lines) {
        const char *mark = strchr(line->pattern, *PLACEHOLDER);
        line->text = line->pattern;
        if (!mark)
            continue;
        text.size = 0;
        buffer_append(&text, line->pattern, (size_t)(mark - line->pattern));
        append_reference(&text, listing, line);
        buffer_append(&text, mark + 1, strcspn(mark + 1, ORIGIN_PLACEHOLDER));
        if (strchr(mark, *ORIGIN_PLACEHOLDER))
            buffer_printf(&text, "L%u", listing->code.items[listing_find(listing, line->reference.origin)].label);
        line->text = arena_copy(arena, text.bytes, text.size);
    }
}

void listing_format(struct listing *listing, struct arena *arena)
{
    format_lines(listing, &listing->code, arena);
    format_lines(listing, &listing->data, arena);
}

struct listing *listing_of(const struct output *output, struct address_namer namer, struct arena *arena,
                           struct error *error)
{
    const struct machine *machine = machine_of(output->target.architecture);
    if (!machine) {
        fail(error, "cannot list code for an unknown architecture");
        return NULL;
    }
    struct listing *listing = arena_new(arena, struct listing, 1);
    listing->output = output;
    LOCAL_BUFFER(scratch);
    struct lister lister = {listing, machine, namer, arena, .scratch = &scratch};
    lay_out(&lister);
    for (uint32_t i = 0; i < output->blocks.count; i++)
        if (output->blocks.items[i].role != BLOCK_DATA && !list_block(&lister, i, error))
            return NULL;
    list_data(&lister);
    link_lines(&lister, &listing->code);
    link_lines(&lister, &listing->data);
    number_labels(listing);
    listing_format(listing, arena);
    return listing;
}
