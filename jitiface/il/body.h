// A method body, and decoding its instructions. Any bytes are safe to decode.
#pragma once

#include "jitiface/il/opcodes.h"

#include <stdbool.h>
#include <stddef.h>

// Flags of a clause. One with none of them is a typed catch.
enum {
    IL_CLAUSE_FILTER = 1,
    IL_CLAUSE_FINALLY = 2,
    IL_CLAUSE_FAULT = 4,
};

// Laid out as CORINFO_EH_CLAUSE.
struct il_clause {
    uint32_t flags, try_offset, try_length, handler_offset, handler_length, token_or_filter_offset;
};

struct il_body {
    const uint8_t *bytes;
    uint32_t size;
    const struct il_clause *clauses;
    uint32_t clause_count;
};

struct il_instruction {
    const struct il_opcode *opcode;
    unsigned code;
    uint32_t offset, end;
    int64_t operand; // A number, a variable, a token or the bits of a float.
    uint32_t target_count;
    const uint8_t *displacements;
};

// False where the bytes at `offset` are not a whole instruction. A prefix is an instruction of its own.
bool il_decode(const struct il_body *body, uint32_t offset, struct il_instruction *instruction);
// The offset that a branch or a case of a switch goes to, which in bad IL may be outside the body.
int64_t il_target(const struct il_instruction *instruction, uint32_t index);
// The bytes that are not nops.
uint32_t il_size_without_nops(const struct il_body *body);
