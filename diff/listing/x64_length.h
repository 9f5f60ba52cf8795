// The length of an x64 instruction, with no disassembler.
#pragma once

#include <stdint.h>

// At least 1 and at most `room`.
uint32_t x64_length(const uint8_t *bytes, uint32_t room);
