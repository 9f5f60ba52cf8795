// Finds the ADRPs that have no relocation and lead into the method's own blocks.
#include "jitiface/implied.h"

enum {
    ADR_REACH = 1 << 20,
    WORD = 4,
};

// The unit of the offset in an add or a load that has `base` as its first source, or 0 for any other instruction.
static uint32_t partner_scale(uint32_t word, uint32_t base, enum relocation_kind *kind)
{
    const uint32_t whole_vector = 0x04800000;
    bool is_add = word >> 22 == 0x244;
    if ((word >> 5 & 31) != base || (!is_add && (word & 0x3b000000) != 0x39000000))
        return 0;
    *kind = is_add ? RELOCATION_ARM64_LOW12_ADD : RELOCATION_ARM64_LOW12_LOAD;
    return is_add ? 1 : (word & whole_vector) == whole_vector ? 16 : 1U << (word >> 30);
}

static void add_pair(struct output *output, uint32_t index, uint32_t at, struct arena *arena)
{
    const struct block *block = &output->blocks.items[index];
    uint32_t words[2];
    memcpy(words, block->bytes + at, sizeof words);
    enum relocation_kind kind = RELOCATION_UNKNOWN;
    uint64_t scale = (words[0] & 0x9f000000) == 0x90000000 ? partner_scale(words[1], words[0] & 31, &kind) : 0;
    if (!scale)
        return;
    int64_t pages = (int32_t)((words[0] >> 5 << 2 | (words[0] >> 29 & 3)) << 11) >> 11;
    uint64_t target = (((block->address + at) >> 12) + (uint64_t)pages) * 4096 + (words[1] >> 10 & 0xfff) * scale;
    if (!output_block_at(output, target, 1))
        return;
    arena_push(arena, &output->relocations, (struct relocation){RELOCATION_ARM64_PAGE21, 0, index, at, target, 0});
    arena_push(arena, &output->relocations, (struct relocation){kind, 0, index, at + WORD, target, 0});
}

void add_implied_relocations(struct output *output, struct arena *arena)
{
    if (output->target.architecture != ARCHITECTURE_ARM64 ||
        (!output_size(output, BLOCK_COLD_CODE) &&
         output_size(output, BLOCK_HOT_CODE) + output_size(output, BLOCK_DATA) < ADR_REACH / 2))
        return;
    for (uint32_t index = 0; index < output->blocks.count && output->blocks.items[index].role != BLOCK_DATA; index++) {
        uint32_t size = output->blocks.items[index].size;
        bool *relocated = arena_new(arena, bool, size / WORD + 1);
        vector_each (relocation, &output->relocations)
            if (relocation->block == index && relocation->offset < size)
                relocated[relocation->offset / WORD] = true;
        for (uint32_t at = 0; at + 2 * WORD <= size; at += WORD)
            if (!relocated[at / WORD] && !relocated[at / WORD + 1])
                add_pair(output, index, at, arena);
    }
}
