// Internal to this folder: the state and the steps that build one listing.
#pragma once

#include "diff/listing/machine.h"
#include "support/hash.h"

struct lister {
    struct listing *listing;
    const struct machine *machine;
    struct address_namer namer;
    struct arena *arena;
    struct sites sites;
    uint8_t **blocks;      // Each block's bytes, with zeroes in relocation fields.
    uint32_t *data_starts; // Where each block's data lies in the listing's.
    struct buffer scratch;
};

// reference.c
// `bias` is added to the site's addend.
struct reference reference_of_site(struct lister *lister, const struct site *site, int64_t bias);
// Sets the reference that a decoded instruction has without a relocation, if it has one.
void reference_from_text(struct lister *lister, uint32_t block, struct decoding *decoding, struct reference *reference);

// data.c
void list_data(struct lister *lister);
// A directive and the bytes' value; `size` is at most 64.
const char *data_pattern(struct lister *lister, const uint8_t *bytes, uint32_t size, bool loaded);

// fuzzy_hash.c
void set_fuzzy_hashes(struct instruction *instruction, const struct machine *machine);

// listing.c
// Sets the text of every line from its pattern and the current labels.
void listing_format(struct listing *listing, struct arena *arena);
