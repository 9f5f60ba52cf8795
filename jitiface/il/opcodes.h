// The opcodes of ECMA-335 IL: their names, operands, control flow and stack effects.
#pragma once

#include <stdint.h>

// An opcode's code is its byte, or IL_TWO_BYTES plus the byte after 0xfe. Only those that code refers to are named.
enum il_code {
    IL_NOP = 0x00,
    IL_LDNULL = 0x14,
    IL_LDC_I4_0 = 0x16,
    IL_DUP = 0x25,
    IL_POP = 0x26,
    IL_JMP = 0x27,
    IL_CALL = 0x28,
    IL_CALLI = 0x29,
    IL_RET = 0x2a,
    IL_BR_S = 0x2b,
    IL_BR = 0x38,
    IL_CONV_I8 = 0x6a,
    IL_CONV_R4 = 0x6b,
    IL_CONV_R8 = 0x6c,
    IL_CALLVIRT = 0x6f,
    IL_NEWOBJ = 0x73,
    IL_THROW = 0x7a,
    IL_ENDFINALLY = 0xdc,
    IL_LEAVE = 0xdd,
    IL_CONV_U = 0xe0,
    IL_ESCAPE = 0xfe,
    IL_TWO_BYTES = 0x100,
    IL_ENDFILTER = 0x111,
    IL_TAIL = 0x114,
    IL_RETHROW = 0x11a,
};

enum il_operand {
    IL_OPERAND_NONE,
    IL_OPERAND_INT8,
    IL_OPERAND_INT32,
    IL_OPERAND_INT64,
    IL_OPERAND_UINT8,
    IL_OPERAND_UINT16,
    IL_OPERAND_FLOAT32,
    IL_OPERAND_FLOAT64,
    IL_OPERAND_TOKEN,
    IL_OPERAND_TARGET8,
    IL_OPERAND_TARGET32,
    IL_OPERAND_SWITCH,
};

enum il_flow {
    IL_FLOW_NEXT,
    IL_FLOW_PREFIX,
    IL_FLOW_CALL,        // Its stack effect depends on its token.
    IL_FLOW_CONDITIONAL, // To a target, or on to the next instruction.
    IL_FLOW_JUMP,
    IL_FLOW_LEAVE,
    IL_FLOW_END, // Returns, throws or ends a handler.
};

// The type of a value on the evaluation stack. Small integers and enums are IL_INT32, and pointers IL_NATIVE_INT.
enum il_type {
    IL_VOID,
    IL_OTHER, // A struct, or not known.
    IL_INT32,
    IL_INT64,
    IL_NATIVE_INT,
    IL_FLOAT32,
    IL_FLOAT64,
    IL_OBJECT,
    IL_BYREF,
    // The rest say where an opcode's result gets its type from.
    IL_OF_FIRST_OPERAND,
    IL_OF_BOTH_OPERANDS,
    IL_OF_ARGUMENT,
    IL_OF_LOCAL,
    IL_OF_FIELD,
    IL_OF_TYPE_TOKEN,
};

// `dup` is described as popping nothing and pushing one value.
struct il_opcode {
    const char *name;
    enum il_operand operand;
    enum il_flow flow;
    unsigned pops;
    enum il_type result;
    unsigned implied; // The variable that a form such as `ldarg.2` names.
};

// NULL where there is no such opcode.
const struct il_opcode *il_opcode_of(unsigned code);
