// Reads what is left of a damaged store. All that it returns has matched a checksum or a hash.
#pragma once

#include "collections/store/store.h"

// What is known of a store's damage. It starts as all zeroes.
struct salvage {
    word_list damage;
    struct map suspect_packs; // By their ids: those whose rows, or whose processes' rows, are damaged.
    struct arena arena;
};

// As `store_open`, but fails only where there is nothing to save. Contexts keep their numbers. A pack whose process is
// lost gets a placeholder, whose interface is NULL.
bool salvage_open(struct salvage *salvage, struct store *store, const char *path, struct error *error);
void salvage_free(struct salvage *salvage);

// Adds to `damage`, up to a limit. Returns whether reading may go on, which it may not where `salvage` is NULL.
bool salvage_note(struct salvage *salvage, const char *message);
// Whether the pack's row cannot be trusted, so that it must be read by `salvage_pack`.
bool salvage_suspects(const struct salvage *salvage, const struct stored_pack *stored);

// Gives `stored->count` contexts, of which the lost ones have no entries. One that is saved from a damaged pack has
// lost its summary, and so has OUTCOME_UNKNOWN. `pack->entries` is empty unless all of it can be trusted.
void salvage_pack(struct salvage *salvage, struct store *store, const struct stored_pack *stored, struct pack *pack);
