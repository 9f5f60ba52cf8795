// Decodes instructions, never reading outside the body.
#include "jitiface/il/body.h"

#include "support/buffer.h"

static const struct {
    unsigned size;
    uint64_t sign_bit; // 0 where there is nothing to extend.
} operands[] = {
    [IL_OPERAND_NONE] = {0, 0},
    [IL_OPERAND_INT8] = {1, 0x80},
    [IL_OPERAND_INT32] = {4, 0x80000000},
    [IL_OPERAND_INT64] = {8, 0},
    [IL_OPERAND_UINT8] = {1, 0},
    [IL_OPERAND_UINT16] = {2, 0},
    [IL_OPERAND_FLOAT32] = {4, 0},
    [IL_OPERAND_FLOAT64] = {8, 0},
    [IL_OPERAND_TOKEN] = {4, 0},
    [IL_OPERAND_TARGET8] = {1, 0x80},
    [IL_OPERAND_TARGET32] = {4, 0x80000000},
    [IL_OPERAND_SWITCH] = {4, 0},
};

static int64_t read_operand(struct reader *reader, enum il_operand kind)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < operands[kind].size; i++)
        value |= (uint64_t)reader_byte(reader) << (8 * i);
    return (int64_t)((value ^ operands[kind].sign_bit) - operands[kind].sign_bit);
}

bool il_decode(const struct il_body *body, uint32_t offset, struct il_instruction *instruction)
{
    if (offset >= body->size)
        return false;
    struct reader reader = reader_of(body->bytes + offset, body->size - offset);
    unsigned code = reader_byte(&reader);
    if (code == IL_ESCAPE)
        code = IL_TWO_BYTES + reader_byte(&reader);
    const struct il_opcode *opcode = il_opcode_of(code);
    if (!opcode)
        return false;

    *instruction = (struct il_instruction){opcode, code, offset, .displacements = reader.next};
    instruction->operand = opcode->operand ? read_operand(&reader, opcode->operand) : opcode->implied;
    instruction->target_count = opcode->operand == IL_OPERAND_TARGET8 || opcode->operand == IL_OPERAND_TARGET32;
    if (opcode->operand == IL_OPERAND_SWITCH) {
        instruction->target_count = (uint32_t)instruction->operand;
        instruction->displacements = reader_take(&reader, (size_t)instruction->target_count * sizeof(int32_t));
    }
    instruction->end = (uint32_t)(reader.next - body->bytes);
    return !reader.failed;
}

int64_t il_target(const struct il_instruction *instruction, uint32_t index)
{
    if (instruction->opcode->operand != IL_OPERAND_SWITCH)
        return instruction->end + instruction->operand;
    struct reader reader = reader_of(instruction->displacements + index * sizeof(int32_t), sizeof(int32_t));
    return instruction->end + read_operand(&reader, IL_OPERAND_TARGET32);
}

uint32_t il_size_without_nops(const struct il_body *body)
{
    uint32_t size = body->size;
    struct il_instruction instruction;
    for (uint32_t offset = 0; il_decode(body, offset, &instruction); offset = instruction.end)
        size -= instruction.code == IL_NOP;
    return size;
}
