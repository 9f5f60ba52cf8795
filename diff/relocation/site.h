// Sites: relocations in symbolic form, which does not depend on where the blocks were placed.
#pragma once

#include "jitiface/output.h"

// Stored digests hold these numbers.
enum referent {
    REFERENT_ADDRESS, // `value` is the target plus the addend.
    REFERENT_HANDLE,  // `value` is an ahead-of-time handle, and `offset` the addend.
    REFERENT_CODE,    // `value` is 0 for the hot block and 1 for the cold; `offset` counts from its start.
    REFERENT_DATA,    // `value` counts the data blocks from 0; `offset` counts from that block's start.
};

// Stored digests hold these bytes.
struct site {
    uint32_t block, at; // Where it lies; UINT32_MAX and 0 for a site in no block.
    uint32_t kind;      // An `enum relocation_kind`.
    uint32_t number;    // The JIT's own number for an unknown kind; otherwise 0.
    uint64_t referent;  // An `enum referent`.
    uint64_t value;
    int64_t offset;
};

struct sites {
    struct site *items;
    size_t count;
};

// Sorted by block and position. The Arm JITs emit a reference to a later label twice, first with an estimate; of
// several relocations of one kind at one place that all lead into the method's code, only the last is kept.
struct sites output_sites(const struct output *output, struct arena *arena);

// What an address that has no relocation refers to.
struct site site_of_address(const struct output *output, uint64_t address);

struct sites sites_in_block(struct sites all, uint32_t block);

// Puts `bits` in the fields of one block's sites, in a copy of that block's bytes. An unknown kind has no field.
void sites_fill(struct sites sites, enum architecture architecture, uint8_t *bytes, uint32_t size, uint64_t bits);
