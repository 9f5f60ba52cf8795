// Finds the addresses in an output that have no relocation.
#include "jitiface/capture/internal.h"

#include "support/modules.h"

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

static void add_arm64_pairs(struct output *output, struct arena *arena)
{
    if (!target_info_of(output->target)->addresses_by_page ||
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

struct jit_place {
    struct address_range range;
    const struct context *replayed;
};

static bool is_in_jit(struct jit_place *jit, uint64_t address)
{
    if (!range_has(jit->range, address))
        return false;
    for (uint32_t i = 0; jit->replayed && i < jit->replayed->count; i++) {
        const struct entry *entry = jit->replayed->entries[i];
        for (uint32_t word = 0; word < entry->answer_words; word++)
            if (range_has(jit->range, entry_answer(entry)[word]))
                jit->range.size = 0;
    }
    jit->replayed = NULL;
    return jit->range.size != 0;
}

// Whether the bytes before the offset begin x64's `mov reg, imm64`.
static bool is_immediate(const struct block *block, uint32_t at)
{
    return at >= 2 && (block->bytes[at - 2] & 0xfe) == 0x48 && (block->bytes[at - 1] & 0xf8) == 0xb8;
}

// Code can hold the JIT's own address, and data also the method's. Other instructions' bytes can read as such an
// address.
static void add_pointers(struct output *output, uint32_t index, struct jit_place *jit, struct arena *arena)
{
    const struct block *block = &output->blocks.items[index];
    uint32_t step = block->role == BLOCK_DATA ? WORD : 1;
    for (uint32_t at = 0; at + sizeof(uint64_t) <= block->size; at += step) {
        if (block->role != BLOCK_DATA && !is_immediate(block, at))
            continue;
        uint64_t value;
        memcpy(&value, block->bytes + at, sizeof value);
        bool in_jit = is_in_jit(jit, value);
        if ((in_jit || (block->role == BLOCK_DATA && output_block_at(output, value, 0))) &&
            !vector_find(known, &output->relocations, known->block == index && known->offset == at)) {
            arena_push(arena, &output->relocations,
                       (struct relocation){RELOCATION_ABSOLUTE64, 0, index, at, in_jit ? ADDRESS_IN_JIT : value, 0});
            output->has_absolute_addresses = true;
        }
    }
}

void add_implied_relocations(struct output *output, struct address_range library, const struct context *replayed,
                             struct arena *arena)
{
    struct jit_place jit = {library, replayed};
    add_arm64_pairs(output, arena);
    if (output->ahead_of_time || target_info_of(output->target)->pointer_size != sizeof(uint64_t))
        return;
    vector_each (relocation, &output->relocations) {
        if (is_in_jit(&jit, relocation->target)) {
            relocation->target = ADDRESS_IN_JIT;
            output->has_absolute_addresses = true;
        }
    }
    for (uint32_t index = 0; index < output->blocks.count; index++)
        add_pointers(output, index, &jit, arena);
}

struct address_range library_at(const void *address)
{
    struct loaded_module module = module_at(as_word(address));
    struct address_range range = {module.base, 0};
    vector_each (segment, &module)
        if (segment->p_type == PT_LOAD)
            range.size = MAX(range.size, segment->p_vaddr + segment->p_memsz);
    return range;
}
