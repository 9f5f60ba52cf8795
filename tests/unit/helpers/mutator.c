// The fields are written out here again, from the architecture manuals, so that a mask in the product that is too wide
// lets a mutation survive.
#include "tests/unit/helpers/mutator.h"

#include "diff/verdict.h"
#include "support/random.h"

#define THUMB_IMM16 "xxxx......x.....xxxxxxxx....xxx."
#define ARM64_IMM12 "..........xxxxxxxxxxxx"
#define ARM64_IMM21 ".....xxxxxxxxxxxxxxxxxxx.....xx"
#define WORD "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"

// From the lowest bit of the first byte.
static const char *const fields[RELOCATION_KIND_COUNT] = {
    [RELOCATION_UNKNOWN] = "",
    [RELOCATION_ABSOLUTE32] = WORD,
    [RELOCATION_ABSOLUTE64] = (WORD WORD),
    [RELOCATION_RELATIVE32] = WORD,
    [RELOCATION_SECTION_RELATIVE32] = WORD,
    [RELOCATION_X64_TLS_GD] = WORD,
    [RELOCATION_THUMB_BRANCH24] = "xxxxxxxxxxx.....xxxxxxxxxxxx.x",
    [RELOCATION_THUMB_MOV32] = (THUMB_IMM16 THUMB_IMM16),
    [RELOCATION_THUMB_MOV32_RELATIVE] = (THUMB_IMM16 THUMB_IMM16),
    [RELOCATION_ARM64_BRANCH26] = "xxxxxxxxxxxxxxxxxxxxxxxxxx",
    [RELOCATION_ARM64_PAGE21] = ARM64_IMM21,
    [RELOCATION_ARM64_LOW12_ADD] = ARM64_IMM12,
    [RELOCATION_ARM64_LOW12_LOAD] = ARM64_IMM12,
    [RELOCATION_ARM64_TLS_PAGE21] = ARM64_IMM21,
    [RELOCATION_ARM64_TLS_LOW12_LOAD] = ARM64_IMM12,
    [RELOCATION_ARM64_TLS_LOW12_ADD] = ARM64_IMM12,
    [RELOCATION_ARM64_TLS_CALL] = "",
    [RELOCATION_ARM64_SECTION_HIGH12] = ARM64_IMM12,
    [RELOCATION_ARM64_SECTION_LOW12] = ARM64_IMM12,
};

static const struct mutation nothing = {0, NULL};

static bool in_field(const struct output *output, uint32_t block, uint64_t bit)
{
    vector_each (relocation, &output->relocations) {
        const char *field = fields[relocation->kind];
        uint64_t index = bit - UINT64_C(8) * relocation->offset;
        if (relocation->block == block && index < strlen(field) && field[index] == 'x')
            return true;
    }
    return false;
}

static struct mutation flip(const void *bytes, size_t size, uint64_t *seed, unsigned reason, const char *what)
{
    if (!size)
        return nothing;
    uint64_t bit = random_below(seed, 8 * size);
    ((uint8_t *)bytes)[bit / 8] ^= (uint8_t)(1U << bit % 8);
    return (struct mutation){reason, what};
}

static unsigned reason_of_block(const struct output *output, uint32_t block)
{
    return block < output->blocks.count && output->blocks.items[block].role == BLOCK_DATA ? DIFF_DATA : DIFF_CODE;
}

static struct mutation mutate_block(struct output *output, uint64_t *seed)
{
    uint32_t index = (uint32_t)random_below(seed, output->blocks.count);
    struct block *block = &output->blocks.items[index];
    uint64_t bit = random_below(seed, UINT64_C(8) * MAX(block->size, 1));
    if (!block->size || in_field(output, index, bit))
        return nothing;
    block->bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
    return (struct mutation){reason_of_block(output, index), "a bit of a block"};
}

static struct mutation mutate_relocation(struct output *output, uint64_t *seed)
{
    if (!output->relocations.count)
        return nothing;
    struct relocation *chosen = &output->relocations.items[random_below(seed, output->relocations.count)];
    vector_each (later, &output->relocations)
        if (later > chosen && later->block == chosen->block && later->offset == chosen->offset)
            return nothing; // The JIT has replaced it.
    unsigned reason = reason_of_block(output, chosen->block);
    switch (random_below(seed, 3)) {
    case 0:
        return flip(&chosen->target, sizeof chosen->target, seed, reason, "a relocation's target");
    case 1:
        return flip(&chosen->addend, sizeof chosen->addend, seed, reason, "a relocation's addend");
    default:
        chosen->kind = (chosen->kind + 1 + random_below(seed, RELOCATION_KIND_COUNT - 1)) % RELOCATION_KIND_COUNT;
        return (struct mutation){reason, "a relocation's kind"};
    }
}

static struct mutation mutate_unwind(struct output *output, uint64_t *seed)
{
    if (!output->unwind_infos.count)
        return nothing;
    struct unwind_info *info = &output->unwind_infos.items[random_below(seed, output->unwind_infos.count)];
    if (random_below(seed, 2))
        return flip(info->bytes, info->size, seed, DIFF_UNWIND, "an unwind code");
    return flip(info, offsetof(struct unwind_info, size), seed, DIFF_UNWIND, "an unwind range");
}

#define flip_in(vector, ...) flip((vector).items, (vector).count * sizeof *(vector).items, __VA_ARGS__)

static struct mutation mutate_table(struct output *output, uint64_t *seed)
{
    switch (random_below(seed, 7)) {
    case 0:
        return flip(output->gc_info, output->gc_info_size, seed, DIFF_GC, "GC info");
    case 1:
        return flip_in(output->eh_clauses, seed, DIFF_EH, "an EH clause");
    case 2:
        return flip_in(output->boundaries, seed, DIFF_DEBUG, "a boundary");
    case 3:
        return flip_in(output->variables, seed, DIFF_DEBUG, "a variable");
    case 4:
        return flip_in(output->inline_tree, seed, DIFF_DEBUG, "the inline tree");
    case 5:
        return flip_in(output->rich_mappings, seed, DIFF_DEBUG, "a rich mapping");
    default:
        return flip_in(output->other_reports, seed, DIFF_DEBUG, "another report");
    }
}

struct mutation mutate_output(struct output *output, uint64_t *seed)
{
    static struct mutation (*const ways[])(struct output *, uint64_t *) = {
        mutate_block,      mutate_block,  mutate_block, mutate_relocation,
        mutate_relocation, mutate_unwind, mutate_table, mutate_table};
    struct mutation mutation = nothing;
    while (!mutation.reason)
        mutation = ways[random_below(seed, COUNT_OF(ways))](output, seed);
    return mutation;
}
