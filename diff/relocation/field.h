// Relocation fields: for each kind on a target, which bits it patches and how an address is encoded in them.
#pragma once

#include "jitiface/output.h"

// How a destination that is out of the field's range is reached.
enum stub_kind {
    STUB_NONE, // It cannot be.
    STUB_NEAR, // A stub for a call or a slot for data, next to the code.
    STUB_PAGE, // A slot at the target's own page offset, so that a partner with the low 12 bits needs no change.
};

struct patch {
    uint64_t bits; // The site's bytes, little-endian.
    uint64_t site, destination;
    int64_t addend; // Already part of `destination`.
};

struct relocation_field {
    uint32_t size; // Bytes at the site; 0 in the row of a kind that the target lacks.
    enum stub_kind stub;
    uint64_t mask;
    // Gives the field's bits in place, or false where the destination does not fit. Bits outside `mask` are dropped.
    bool (*encode)(const struct patch *patch, uint64_t *bits);
};

extern const struct relocation_field x64_fields[RELOCATION_KIND_COUNT];
extern const struct relocation_field arm64_fields[RELOCATION_KIND_COUNT];
extern const struct relocation_field arm32_fields[RELOCATION_KIND_COUNT];

// NULL where the kind is unknown, or foreign to the architecture.
const struct relocation_field *relocation_field_of(enum architecture architecture, enum relocation_kind kind);

// Replaces the field at `bytes`, of which `room` exist.
void relocation_field_write(const struct relocation_field *field, uint8_t *bytes, size_t room, uint64_t bits);

// Whole words, which all targets have.
bool encode_absolute32(const struct patch *patch, uint64_t *bits);
bool encode_absolute64(const struct patch *patch, uint64_t *bits);
bool encode_relative32(const struct patch *patch, uint64_t *bits);

static inline bool fits_signed(uint64_t value, unsigned width)
{
    return (value + (UINT64_C(1) << (width - 1))) >> width == 0;
}
