// Capstone with a cache of instruction texts: most instructions repeat, and capstone is slow to start and to print.
// The cache is global, so only one thread may list code.
#pragma once

#include "diff/listing/machine.h"

// Call before each run of instructions.
struct decoder *decoder_start(const struct machine *machine, struct error *error);

// Prefetches an instruction's cache entry, which a compile will have pushed out of the CPU's caches.
void decoder_prefetch(const struct decoder *decoder, const uint8_t *bytes, uint32_t size);

// Sets the text of the instruction at `at`, as if it lay at address 0. False where capstone does not know it.
// Also sets `cached_hashes`, until the next call.
bool decoder_format(struct decoder *decoder, struct decoding *decoding);
