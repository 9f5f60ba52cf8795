// The relocations of arm64. A site is one instruction, or a word of data.
#include "diff/relocation/field.h"

enum {
    IMM26 = 0x03ffffff,
    IMM21 = 0x60ffffe0,
    IMM12 = 0x003ffc00,
    IMM12_SHIFT = 10,
    LOW12 = 0xfff,
};

static bool encode_branch26(const struct patch *patch, uint64_t *bits)
{
    uint64_t distance = patch->destination - patch->site;
    *bits = distance >> 2;
    return fits_signed(distance, 28) && distance % 4 == 0;
}

static bool encode_page21(const struct patch *patch, uint64_t *bits)
{
    uint64_t distance = (patch->destination | LOW12) - (patch->site | LOW12);
    *bits = (distance >> 12 & 3) << 29 | (distance >> 14 & 0x7ffff) << 5;
    return fits_signed(distance, 33);
}

static bool encode_low12_add(const struct patch *patch, uint64_t *bits)
{
    *bits = (patch->destination & LOW12) << IMM12_SHIFT;
    return true;
}

// A load counts its offset in units of what it loads.
static bool encode_low12_load(const struct patch *patch, uint64_t *bits)
{
    const uint64_t whole_vector = 0x04800000;
    uint64_t scale = (patch->bits & whole_vector) == whole_vector ? 4 : patch->bits >> 30 & 3;
    *bits = (patch->destination & LOW12) >> scale << IMM12_SHIFT;
    return patch->destination % (UINT64_C(1) << scale) == 0;
}

// The kind only marks the call for the linker.
static bool encode_marker(const struct patch *patch, uint64_t *bits)
{
    *bits = patch->bits;
    return true;
}

// Only a linker knows where a symbol lies in its section; here each one starts a section.
static bool encode_section_high12(const struct patch *patch, uint64_t *bits)
{
    *bits = (uint64_t)patch->addend >> 12 << IMM12_SHIFT;
    return (uint64_t)patch->addend >> 24 == 0;
}

static bool encode_section_low12(const struct patch *patch, uint64_t *bits)
{
    *bits = (uint64_t)patch->addend << IMM12_SHIFT;
    return true;
}

const struct relocation_field arm64_fields[RELOCATION_KIND_COUNT] = {
    [RELOCATION_ABSOLUTE64] = {8, STUB_NONE, UINT64_MAX, encode_absolute64},
    [RELOCATION_RELATIVE32] = {4, STUB_NEAR, UINT32_MAX, encode_relative32},
    [RELOCATION_ARM64_BRANCH26] = {4, STUB_NEAR, IMM26, encode_branch26},
    [RELOCATION_ARM64_PAGE21] = {4, STUB_PAGE, IMM21, encode_page21},
    [RELOCATION_ARM64_LOW12_ADD] = {4, STUB_NONE, IMM12, encode_low12_add},
    [RELOCATION_ARM64_LOW12_LOAD] = {4, STUB_NONE, IMM12, encode_low12_load},
    [RELOCATION_ARM64_TLS_PAGE21] = {4, STUB_PAGE, IMM21, encode_page21},
    [RELOCATION_ARM64_TLS_LOW12_LOAD] = {4, STUB_NONE, IMM12, encode_low12_load},
    [RELOCATION_ARM64_TLS_LOW12_ADD] = {4, STUB_NONE, IMM12, encode_low12_add},
    [RELOCATION_ARM64_TLS_CALL] = {4, STUB_NONE, 0, encode_marker},
    [RELOCATION_ARM64_SECTION_HIGH12] = {4, STUB_NONE, IMM12, encode_section_high12},
    [RELOCATION_ARM64_SECTION_LOW12] = {4, STUB_NONE, IMM12, encode_section_low12},
};
