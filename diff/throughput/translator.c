// Translates x64 code a basic block at a time. A block ends at the first branch or call, and adds its length to its
// function's count.
//
// Most instructions are copied. An operand relative to rip is pointed back at the library, so the program only ever
// sees original addresses, but for return addresses: calls and returns are real ones. A direct branch is linked to its
// target's translation, and an indirect one goes through the cache's dispatcher.
#include "diff/throughput/internal.h"

enum {
    REX_W = 0x48,
    REX_BASE_AND_INDEX = 0x03,
    MODRM_REGISTER = 0x38,
    OPCODE_MOV = 0x8b,
    NEAR_CONDITIONAL = 0x80
};

// The address that an operand relative to rip means, or NULL.
static const uint8_t *relative_operand(const struct translator *translator)
{
    const cs_insn *instruction = translator->instruction;
    const cs_x86 *x86 = &instruction->detail->x86;
    for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count; operand++)
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
            int32_t displacement;
            memcpy(&displacement, instruction->bytes + x86->encoding.disp_offset, sizeof displacement);
            return translator->library.code + instruction->address + instruction->size + displacement;
        }
    return NULL;
}

// Emits the instruction's bytes from `first` on.
static void copy_rest(struct translator *translator, size_t first)
{
    const cs_insn *instruction = translator->instruction;
    struct code_cache *cache = &translator->cache;
    code_cache_emit(cache, instruction->bytes + first, instruction->size - first);
    const uint8_t *operand = relative_operand(translator);
    if (operand)
        code_cache_link(cache->next - instruction->size + instruction->detail->x86.encoding.disp_offset, cache->next,
                        operand);
}

static void emit_branch(struct translator *translator, link_list *links, const char *opcode, int64_t offset)
{
    uint8_t *displacement =
        code_cache_emit_relative(&translator->cache, opcode, strlen(opcode), translator->library.code + offset);
    if (offset >= 0 && offset < translator->library.code_size)
        vector_push(links, (struct link){displacement, (uint32_t)offset});
}

// Loads the operand of an indirect call or jump into rax, for the dispatcher.
static void load_destination(struct translator *translator)
{
    const cs_insn *instruction = translator->instruction;
    const cs_x86 *x86 = &instruction->detail->x86;
    struct code_cache *cache = &translator->cache;
    EMIT_RELATIVE(cache, "\x48\x89\x05", &cache->data->saved_rax); // mov [saved_rax], rax
    if (x86->prefix[1] == X86_PREFIX_FS)
        code_cache_emit(cache, &x86->prefix[1], 1);
    const uint8_t move[] = {REX_W | (x86->rex & REX_BASE_AND_INDEX), OPCODE_MOV, x86->modrm & ~MODRM_REGISTER & 0xff};
    code_cache_emit(cache, move, sizeof move);
    copy_rest(translator, x86->encoding.modrm_offset + 1U);
}

static void emit_call_or_jump(struct translator *translator, link_list *links, const char *opcode)
{
    const cs_x86_op *operand = translator->instruction->detail->x86.operands;
    if (operand->type == X86_OP_IMM) {
        emit_branch(translator, links, opcode, operand->imm);
        return;
    }
    load_destination(translator);
    code_cache_emit_relative(&translator->cache, opcode, 1, translator->cache.dispatcher);
}

static void emit_conditional(struct translator *translator)
{
    const cs_insn *instruction = translator->instruction;
    const cs_x86 *x86 = &instruction->detail->x86;
    uint8_t opcode = x86->opcode[x86->opcode[0] == 0x0f];
    if (opcode < 0xe0) {
        const char near[] = {0x0f, (char)(NEAR_CONDITIONAL | (opcode & 0x0f)), 0};
        emit_branch(translator, &translator->jumps, near, x86->operands->imm);
        return;
    }
    // loop and jrcxz have only short forms, so they branch to a near jump that is otherwise skipped.
    code_cache_emit(&translator->cache, instruction->bytes, instruction->size - 1U);
    EMIT(&translator->cache, "\x02\xeb\x05");
    emit_branch(translator, &translator->jumps, "\xe9", x86->operands->imm);
}

enum role {
    ORDINARY,
    SETS_FLAGS, // All of them, reading none.
    // These end a block.
    CALLS,
    RETURNS,
    BRANCHES,
    JUMPS,
    TRAPS,
};

static enum role role_of(const struct translator *translator)
{
    switch (translator->instruction->id) {
    case X86_INS_CMP:
    case X86_INS_TEST:
    case X86_INS_ADD:
    case X86_INS_SUB:
    case X86_INS_AND:
    case X86_INS_OR:
    case X86_INS_XOR:
        return SETS_FLAGS;
    case X86_INS_CALL:
        return CALLS;
    case X86_INS_RET:
        return RETURNS;
    case X86_INS_JMP:
        return JUMPS;
    case X86_INS_UD2:
    case X86_INS_HLT:
        return TRAPS;
    default:
        return cs_insn_group(translator->decoder, translator->instruction, X86_GRP_BRANCH_RELATIVE) ? BRANCHES
                                                                                                    : ORDINARY;
    }
}

static void emit_instruction(struct translator *translator, enum role role)
{
    if (role == CALLS) {
        emit_call_or_jump(translator, &translator->calls, "\xe8");
        code_cache_emit_return_site(&translator->cache, (uint32_t)translator->instruction->address);
    } else if (role == JUMPS) {
        emit_call_or_jump(translator, &translator->jumps, "\xe9");
    } else if (role == BRANCHES) {
        emit_conditional(translator);
    } else {
        copy_rest(translator, 0);
    }
}

static bool decode(struct translator *translator, uint64_t *offset)
{
    const uint8_t *bytes = translator->library.code + *offset;
    size_t left = translator->library.code_size - *offset;
    return cs_disasm_iter(translator->decoder, &bytes, &left, offset, translator->instruction);
}

// Moves `offset` past the block, and returns whether control can go on there. The count is added where the flags are
// dead, if there is such a place: before they are set, or at a call or a return, across which the ABI keeps none.
static bool translate_block(struct translator *translator, uint64_t *offset)
{
    const struct loaded_library *library = &translator->library;
    struct code_cache *cache = &translator->cache;
    size_t function = loaded_library_function(library, (uint32_t)*offset);
    uint32_t end =
        function + 1 < library->functions.count ? library->functions.items[function + 1] : library->code_size;
    translator->translations[*offset] = cache->next;

    uint8_t *amount = NULL;
    for (uint32_t length = 1; decode(translator, offset); length++) {
        enum role role = role_of(translator);
        bool flags_are_dead = role == SETS_FLAGS || role == CALLS || role == RETURNS;
        bool is_last = role >= CALLS || *offset >= end;
        if (!amount && (flags_are_dead || is_last))
            amount = code_cache_emit_count(cache, &cache->data->counts[function], flags_are_dead);
        emit_instruction(translator, role);
        if (is_last) {
            memcpy(amount, &length, sizeof length);
            return role != RETURNS && role < JUMPS;
        }
    }
    EMIT(cache, "\x0f\x0b"); // ud2: what cannot be decoded must not run uncounted.
    return false;
}

static const uint8_t *translation_of(struct translator *translator, uint32_t start)
{
    uint64_t offset = start;
    bool goes_on = !translator->translations[start];
    while (goes_on && !translator->translations[offset])
        goes_on = translate_block(translator, &offset);
    if (goes_on)
        EMIT_RELATIVE(&translator->cache, "\xe9", translator->translations[offset]);
    return translator->translations[start];
}

const uint8_t *translator_enter(struct translator *translator, uint32_t offset)
{
    const uint8_t *entry = translation_of(translator, offset);
    while (translator->jumps.count || translator->calls.count) {
        // Jumps go first, which keeps a function's blocks together.
        link_list *links = translator->jumps.count ? &translator->jumps : &translator->calls;
        struct link link = links->items[--links->count];
        code_cache_link(link.displacement, link.displacement + sizeof(int32_t),
                        translation_of(translator, link.offset));
    }
    return entry;
}

bool translator_open(struct translator *translator, const struct loaded_library *library, struct error *error)
{
    *translator = (struct translator){.library = *library};
    if (!code_cache_open(&translator->cache, library, error))
        return false;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &translator->decoder) != CS_ERR_OK)
        return fail(error, "this build of capstone cannot decode x64");
    cs_option(translator->decoder, CS_OPT_DETAIL, CS_OPT_ON);
    translator->instruction = cs_malloc(translator->decoder);
    // One more, since the last instruction may fall off the end of the code.
    translator->translations = allocate_zeroed((size_t)library->code_size + 1, sizeof(const uint8_t *));
    translator->cache.data->translations = translator->translations;
    return true;
}
