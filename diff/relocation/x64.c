// The relocations of x64. A site is the field itself, wherever in an instruction that lies.
#include "diff/relocation/field.h"

// Only a linker knows where a symbol lies in its section; here each one starts a section.
static bool encode_section_relative32(const struct patch *patch, uint64_t *bits)
{
    *bits = (uint64_t)patch->addend;
    return fits_signed(*bits, 32);
}

// As in ELF, this counts from the start of the field, and the JIT gives an addend of -4.
static bool encode_tls_gd(const struct patch *patch, uint64_t *bits)
{
    *bits = patch->destination - patch->site;
    return fits_signed(*bits, 32);
}

const struct relocation_field x64_fields[RELOCATION_KIND_COUNT] = {
    [RELOCATION_ABSOLUTE32] = {4, STUB_NEAR, UINT32_MAX, encode_absolute32},
    [RELOCATION_ABSOLUTE64] = {8, STUB_NONE, UINT64_MAX, encode_absolute64},
    [RELOCATION_RELATIVE32] = {4, STUB_NEAR, UINT32_MAX, encode_relative32},
    [RELOCATION_SECTION_RELATIVE32] = {4, STUB_NONE, UINT32_MAX, encode_section_relative32},
    [RELOCATION_X64_TLS_GD] = {4, STUB_NEAR, UINT32_MAX, encode_tls_gd},
};
