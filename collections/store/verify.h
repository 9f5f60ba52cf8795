// Checks all of a store.
#pragma once

#include "collections/store/store.h"

// Whether every entry and context fits the description, as a pack must before it is encoded again.
bool pack_check(const struct pack *pack, const struct process *process, struct error *error);

// Reports each damage that it finds, and returns how many.
uint64_t store_verify(struct store *store, void (*report)(void *state, const char *damage), void *state);
