// Reads what is left of a damaged store. Nothing is handed out that a checksum or a hash does not vouch for.
#pragma once

#include "collections/store/store.h"

// As `store_open`, but fails only where there is nothing to save. Contexts keep their numbers. From then on, each
// damage that is met goes to `store->damage` instead of failing a read: a damaged row reads as blank, with no process,
// and damaged placements are passed over.
bool store_salvage(struct store *store, const char *path, struct error *error);

// Gives `stored->count` contexts, of which the lost ones have no entries. One that is saved from a damaged pack has
// lost its summary, and so has OUTCOME_UNKNOWN. `pack->entries` is empty unless all of it can be trusted.
void store_salvage_pack(struct store *store, const struct stored_pack *stored, struct pack *pack);
