// The relocations of Thumb-2. A site is a BL or B.W, a movw with the movt that follows it, or a word of data. Read as a
// little-endian word, an instruction has its first halfword in the low 16 bits.
#include "diff/relocation/field.h"

#define BRANCH24 UINT64_C(0x2fff07ff)
#define IMM16 UINT64_C(0x70ff040f)
#define MOV32 (IMM16 << 32 | IMM16)

// The instruction stays in Thumb state, so it has no place for the destination's Thumb bit.
static bool encode_branch24(const struct patch *patch, uint64_t *bits)
{
    uint64_t distance = (patch->destination & ~UINT64_C(1)) - (patch->site + 4);
    uint64_t sign = distance >> 24 & 1;
    uint64_t j1 = (~distance >> 23 & 1) ^ sign;
    uint64_t j2 = (~distance >> 22 & 1) ^ sign;
    *bits = (distance >> 12 & 0x3ff) | sign << 10 | (distance >> 1 & 0x7ff) << 16 | j2 << 27 | j1 << 29;
    return fits_signed(distance, 25);
}

static uint64_t imm16(uint64_t value)
{
    return (value >> 12 & 0xf) | (value >> 11 & 1) << 10 | (value & 0xff) << 16 | (value >> 8 & 7) << 28;
}

static bool encode_mov32(const struct patch *patch, uint64_t *bits)
{
    *bits = imm16(patch->destination) | imm16(patch->destination >> 16) << 32;
    return patch->destination <= UINT32_MAX;
}

// An `add reg, pc` follows the pair, and reads pc as 12 bytes past the site. The sum wraps, so all 4 GB are in range.
static bool encode_mov32_relative(const struct patch *patch, uint64_t *bits)
{
    uint64_t distance = patch->destination - (patch->site + 12);
    *bits = imm16(distance) | imm16(distance >> 16) << 32;
    return fits_signed(distance, 32) || (patch->destination | patch->site) <= UINT32_MAX;
}

const struct relocation_field arm32_fields[RELOCATION_KIND_COUNT] = {
    [RELOCATION_ABSOLUTE32] = {4, STUB_NEAR, UINT32_MAX, encode_absolute32},
    [RELOCATION_RELATIVE32] = {4, STUB_NEAR, UINT32_MAX, encode_relative32},
    [RELOCATION_THUMB_BRANCH24] = {4, STUB_NEAR, BRANCH24, encode_branch24},
    [RELOCATION_THUMB_MOV32] = {8, STUB_NEAR, MOV32, encode_mov32},
    [RELOCATION_THUMB_MOV32_RELATIVE] = {8, STUB_NEAR, MOV32, encode_mov32_relative},
};
