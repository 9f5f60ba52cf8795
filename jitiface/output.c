// Names an output's parts and relocation kinds, and finds its blocks.
#include "jitiface/output.h"

const char *output_part_name(enum output_part part)
{
    static const char *const names[] = {OUTPUT_PARTS(AS_NAME)};
    return names[part];
}

const char *relocation_kind_name(enum relocation_kind kind)
{
    static const char *const names[] = {RELOCATION_KINDS(AS_NAME)};
    return names[kind];
}

uint32_t output_size(const struct output *output, enum block_role role)
{
    uint32_t size = 0;
    vector_each (block, &output->blocks)
        size += block->role == role ? block->size : 0;
    return size;
}

const struct block *output_block_at(const struct output *output, uint64_t address, uint32_t size)
{
    return vector_find(block, &output->blocks,
                       address >= block->address && address - block->address + size <= block->allocated);
}
