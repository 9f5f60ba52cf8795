// Capstone, behind a memory of what it has said: most instructions have been seen before, and it is slow to start and
// to print. The state belongs to the process, so only one thread may list code.
#pragma once

#include "diff/listing/machine.h"

// Call before each run of instructions.
struct decoder *decoder_start(const struct machine *machine, struct error *error);

// Starts to fetch what is remembered of an instruction, which a compile will have pushed out of the caches.
void decoder_expect(const struct decoder *decoder, const uint8_t *bytes, uint32_t size);

// Sets the text of the instruction at `at`, as if it lay at address 0. False where capstone does not know it.
// Also sets `remembered`, until the next call.
bool decoder_spell(struct decoder *decoder, struct decoding *decoding);
