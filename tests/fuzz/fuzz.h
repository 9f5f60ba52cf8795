// What the fuzz targets share. tests/tools/fuzz_seeds.c writes seeds in the forms that they take.
#pragma once

#include "jitiface/context/context.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size); // NOLINT(readability-identifier-naming)

#define FUZZ(data, size) int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)

// Seeds are recorded with this description.
#define SEED_DESCRIPTION "net10.abi"

const struct process *fuzz_process(void);
// Does all that is done to a context outside a JIT. One that is not well formed is only checked.
void fuzz_use_context(struct context context);
// Ends the run as a finding.
void fuzz_require(bool holds, const char *what);
// As a string of exactly that size. Free it.
char *fuzz_text(const uint8_t *data, size_t size);
