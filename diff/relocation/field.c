// Finds a kind's field, and encodes the fields that are whole words. Hosts and targets are all little-endian.
#include "diff/relocation/field.h"

const struct relocation_field *relocation_field_of(enum architecture architecture, enum relocation_kind kind)
{
    static const struct relocation_field *const tables[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_X64] = x64_fields,
        [ARCHITECTURE_ARM64] = arm64_fields,
        [ARCHITECTURE_ARM32] = arm32_fields,
    };
    const struct relocation_field *table = tables[architecture];
    return table && kind < RELOCATION_KIND_COUNT && table[kind].size ? &table[kind] : NULL;
}

void relocation_field_write(const struct relocation_field *field, uint8_t *bytes, size_t room, uint64_t bits)
{
    for (size_t i = 0; i < MIN(field->size, room); i++) {
        uint64_t mask = field->mask >> (8 * i);
        bytes[i] = (uint8_t)((bytes[i] & ~mask) | ((bits >> (8 * i)) & mask));
    }
}

bool encode_absolute32(const struct patch *patch, uint64_t *bits)
{
    *bits = patch->destination;
    return patch->destination <= UINT32_MAX;
}

bool encode_absolute64(const struct patch *patch, uint64_t *bits)
{
    *bits = patch->destination;
    return true;
}

// From the end of the field. Where an immediate follows it, the JIT's addend makes up for that.
bool encode_relative32(const struct patch *patch, uint64_t *bits)
{
    *bits = patch->destination - (patch->site + 4);
    return fits_signed(*bits, 32);
}
