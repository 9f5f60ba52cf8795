// Patches relocation sites. Stubs and slots are addresses only, with no bytes behind them. Each site that needs one
// gets its own, which saves a look-up. They lie in an area after the site's block, or after the last of the blocks that
// follow it too closely.
#include "diff/relocation/relocation.h"

#include "diff/relocation/field.h"

#include <inttypes.h>

enum {
    STUB_SIZE = 16,
    PAGE = 4096,
};

struct area {
    uint64_t next_near, next_page;
};

struct relocator {
    struct output *output;
    struct area *areas;   // By the block that it follows.
    struct area **chosen; // By the block that uses it; NULL until then.
};

static struct area *choose_area(struct relocator *relocator, size_t last)
{
    const struct output *output = relocator->output;
    const struct block *blocks = output->blocks.items;
    uint64_t near_room = STUB_SIZE * output->relocations.count;
    uint64_t page_room = target_info_of(output->target)->addresses_by_page ? PAGE * output->relocations.count : 0;
    uint64_t start = 0;
    for (size_t before = SIZE_MAX; before != last;) {
        before = last;
        start = align_up(blocks[last].address + blocks[last].allocated + 1, STUB_SIZE);
        uint64_t end = align_up(start + near_room, PAGE) + page_room;
        for (size_t i = 0; i < output->blocks.count; i++)
            if (blocks[i].address > blocks[last].address && blocks[i].address < end)
                last = i;
    }
    struct area *area = &relocator->areas[last];
    if (!area->next_near)
        *area = (struct area){start, align_up(start + near_room, PAGE)};
    return area;
}

static uint64_t add_stub(struct relocator *relocator, uint32_t block, enum stub_kind kind, uint64_t destination)
{
    if (!relocator->chosen[block])
        relocator->chosen[block] = choose_area(relocator, block);
    struct area *area = relocator->chosen[block];
    if (kind == STUB_PAGE) {
        area->next_page += PAGE;
        return area->next_page - PAGE + destination % PAGE;
    }
    area->next_near += STUB_SIZE;
    return area->next_near - STUB_SIZE;
}

static bool refuse_kind(const struct output *output, const struct relocation *relocation, struct error *error)
{
    const char *architecture = architecture_name(output->target.architecture);
    if (relocation->kind == RELOCATION_UNKNOWN)
        return fail(error, "relocation kind 0x%x is unknown on %s; add it to the interface description",
                    relocation->number, architecture);
    return fail(error, "relocation kind %s (0x%x) does not exist on %s", relocation_kind_name(relocation->kind),
                relocation->number, architecture);
}

static bool apply(struct relocator *relocator, const struct relocation *relocation, uint64_t *stub, struct error *error)
{
    const struct output *output = relocator->output;
    const struct relocation_field *field = relocation_field_of(output->target.architecture, relocation->kind);
    if (!field)
        return refuse_kind(output, relocation, error);
    if (relocation->block >= output->blocks.count)
        return fail(error, "a %s relocation to 0x%" PRIx64 " lies outside the method's code and data",
                    relocation_kind_name(relocation->kind), relocation->target);
    const struct block *block = &output->blocks.items[relocation->block];
    if ((uint64_t)relocation->offset + field->size > block->size)
        return fail(error, "the %s relocation at offset 0x%x lies outside its block of 0x%x bytes",
                    relocation_kind_name(relocation->kind), relocation->offset, block->size);

    uint8_t *bytes = block->bytes + relocation->offset;
    struct patch patch = {.site = block->address + relocation->offset,
                          .destination = relocation->target + (uint64_t)relocation->addend,
                          .addend = relocation->addend};
    memcpy(&patch.bits, bytes, sizeof(uint32_t));
    uint64_t bits = 0;
    bool fits = field->encode(&patch, &bits);
    if (!fits && field->stub != STUB_NONE) {
        *stub = patch.destination = add_stub(relocator, relocation->block, field->stub, patch.destination);
        fits = field->encode(&patch, &bits);
    }
    if (!fits)
        return fail(error, "the %s relocation at 0x%" PRIx64 " cannot hold 0x%" PRIx64 "%+" PRId64,
                    relocation_kind_name(relocation->kind), patch.site, relocation->target, relocation->addend);
    relocation_field_write(field, bytes, field->size, bits);
    return true;
}

bool output_relocate(struct output *output, uint64_t *stubs, struct arena *arena, struct error *error)
{
    struct relocator relocator = {output, arena_new(arena, struct area, output->blocks.count),
                                  arena_new(arena, struct area *, output->blocks.count)};
    for (size_t i = 0; i < output->relocations.count; i++) {
        uint64_t stub = 0;
        if (!apply(&relocator, &output->relocations.items[i], &stub, error))
            return false;
        if (stubs)
            stubs[i] = stub;
    }
    return true;
}
