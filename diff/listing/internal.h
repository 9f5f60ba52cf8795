// What the files of this folder share.
#pragma once

#include "diff/listing/machine.h"
#include "diff/listing/render.h"
#include "diff/verdict.h"

// The state of building one listing.
struct lister {
    struct listing *listing;
    const struct machine *machine;
    struct address_namer namer;
    struct arena *arena;
    struct sites sites;
    uint8_t **blocks;      // Each block's bytes, with zeroes in relocation fields.
    uint32_t *data_starts; // Where each block's data lies in the listing's.
    struct buffer *scratch;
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

// decoder.c. Its cache is global, so only one thread may list code.
// Call before each run of instructions.
struct decoder *decoder_start(const struct machine *machine, struct error *error);
// Prefetches an instruction's cache entry, which a compile will have pushed out of the CPU's caches.
void decoder_prefetch(const struct decoder *decoder, const uint8_t *bytes, uint32_t size);
// Sets the text of the instruction at `at`, as if it lay at address 0. False where capstone does not know it.
// Also sets `cached_hashes`, until the next call.
bool decoder_format(struct decoder *decoder, struct decoding *decoding);

// hunks.c
// Needs no alignment. With any answer but CODE_REORDERED and CODE_OTHER, the instructions pair up one to one.
enum code_change classify_code(const struct instructions *base, const struct instructions *diff);
// Sets the hunks and the signatures.
void find_hunks(struct alignment *alignment, struct arena *arena);

// tables.c
// GC, EH, unwind and debug information, and notifications, as lines of text that can be compared.
struct table {
    VECTOR(const char *) lines;
    VECTOR(uint64_t) keys; // Equal on the two sides for lines whose offsets have only moved with the code.
};

// `part` is neither the code nor the data; `side` is 0 for the base and 1 for the diff.
struct table table_of(const struct alignment *alignment, unsigned side, enum output_part part, struct arena *arena);

// sequence.c, a general diff algorithm, which matches the items of two sequences of keys, in order.
#define NO_MATCH UINT32_MAX

struct key_pair {
    const uint64_t *base, *diff;
};

// For each base item, the index of its diff item or NO_MATCH. Each level of keys matches only what the earlier ones
// left. The first level's match is a longest one where the sequences differ in up to 256 items, and a good one
// otherwise. The time is close to linear whatever the input.
uint32_t *match_sequences(const struct key_pair *levels, size_t level_count, uint32_t base_count, uint32_t diff_count,
                          struct arena *arena);
