// Reads what is left of a damaged store. Nothing is handed out that a checksum or a hash does not vouch for.
#pragma once

#include "collections/store/store.h"

// What is known of a store's damage. All zeroes is a start.
struct salvage {
    VECTOR(const char *) damage;
    struct map suspect_packs; // By their ids: those whose rows, or whose processes' rows, are damaged.
    struct arena arena;
};

// As `store_open`, but fails only where there is nothing to save. Contexts keep their numbers. A pack whose process is
// lost has one with no interface.
bool salvage_open(struct salvage *salvage, struct store *store, const char *path, struct error *error);
void salvage_free(struct salvage *salvage);

// Adds to `damage`, up to a limit.
void salvage_note(struct salvage *salvage, const char *message);
// Whether the pack's row cannot be trusted, so that it must be read by `salvage_pack`.
bool salvage_suspects(const struct salvage *salvage, const struct stored_pack *stored);

// Gives `stored->count` contexts, of which the lost ones have no entries. One that is saved from a damaged pack has
// lost its summary, and so has OUTCOME_UNKNOWN. `pack->entries` is empty unless all of it can be trusted.
void salvage_pack(struct salvage *salvage, struct store *store, const struct stored_pack *stored, struct pack *pack);
