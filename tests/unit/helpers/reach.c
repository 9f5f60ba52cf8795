// Works out where each patched site leads.
#include "tests/unit/helpers/reach.h"

#include "diff/listing/machine.h"
#include "diff/listing/x64_length.h"
#include "diff/relocation/relocation.h"
#include "support/map.h"
#include "tests/unit/helpers/outputs.h"

#include <inttypes.h>

#define PAGE_BITS UINT64_C(0xfff)

struct checker {
    const struct output *output;
    csh capstone;
    cs_insn *instruction;
    struct map stubs;
};

static bool decode(struct checker *checker, const struct block *block, uint32_t at)
{
    const uint8_t *bytes = block->bytes + at;
    size_t size = block->size - at;
    uint64_t address = block->address + at;
    return cs_disasm_iter(checker->capstone, &bytes, &size, &address, checker->instruction);
}

static uint64_t read_x64(struct checker *checker, const struct block *block, const struct relocation *relocation)
{
    uint32_t at = 0;
    while (at + x64_length(block->bytes + at, block->size - at) <= relocation->offset)
        at += x64_length(block->bytes + at, block->size - at);
    if (!decode(checker, block, at))
        return UINT64_MAX;
    const cs_x86 *x86 = &checker->instruction->detail->x86;
    bool displacement = at + x86->encoding.disp_offset == relocation->offset;
    for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count; operand++) {
        // This counts from the instruction's end, and the addend from the field's, or for TLS from its start.
        uint64_t counted_from = relocation->offset + (relocation->kind == RELOCATION_X64_TLS_GD ? 0 : 4);
        uint64_t trailing = at + checker->instruction->size - counted_from;
        uint64_t end = block->address + at + checker->instruction->size;
        if (operand->type == X86_OP_MEM && displacement)
            return (operand->mem.base == X86_REG_RIP ? end - trailing : 0) + (uint64_t)operand->mem.disp;
        if (operand->type == X86_OP_IMM && !displacement)
            return (uint64_t)operand->imm;
    }
    return UINT64_MAX;
}

static uint64_t read_arm64(struct checker *checker, const struct block *block, const struct relocation *relocation)
{
    if (!decode(checker, block, relocation->offset))
        return UINT64_MAX;
    const cs_arm64 *arm64 = &checker->instruction->detail->arm64;
    const cs_arm64_op *last = &arm64->operands[arm64->op_count - 1];
    if (last->type == ARM64_OP_MEM)
        return (uint64_t)last->mem.disp;
    return last->type == ARM64_OP_IMM ? (uint64_t)last->imm << last->shift.value : 0;
}

static uint32_t thumb_immediate(struct checker *checker, const struct block *block, uint32_t at)
{
    const cs_arm *arm = &checker->instruction->detail->arm;
    return decode(checker, block, at) ? (uint32_t)arm->operands[arm->op_count - 1].imm : UINT32_MAX;
}

static uint64_t read_thumb(struct checker *checker, const struct block *block, const struct relocation *relocation)
{
    uint32_t value = thumb_immediate(checker, block, relocation->offset);
    if (relocation->kind != RELOCATION_THUMB_BRANCH24)
        value |= thumb_immediate(checker, block, relocation->offset + 4) << 16;
    if (relocation->kind == RELOCATION_THUMB_MOV32_RELATIVE) // The pc that the `add` after the pair reads.
        value += (uint32_t)block->address + relocation->offset + 8 + 4;
    return value;
}

static uint64_t read_word(const struct block *block, const struct relocation *relocation)
{
    uint64_t word = 0;
    memcpy(&word, block->bytes + relocation->offset, relocation->kind == RELOCATION_ABSOLUTE64 ? 8 : 4);
    if (relocation->kind == RELOCATION_RELATIVE32)
        return block->address + relocation->offset + 4 + (uint64_t)(int32_t)word;
    return word;
}

static uint64_t read_site(struct checker *checker, const struct relocation *relocation)
{
    const struct block *block = &checker->output->blocks.items[relocation->block];
    if (relocation->kind >= RELOCATION_ARM64_BRANCH26)
        return read_arm64(checker, block, relocation);
    if (relocation->kind >= RELOCATION_THUMB_BRANCH24)
        return read_thumb(checker, block, relocation);
    if (block->role != BLOCK_DATA && checker->output->target.architecture == ARCHITECTURE_X64)
        return read_x64(checker, block, relocation);
    return read_word(block, relocation);
}

// The part of an address that a site of this kind gives.
static uint64_t part_of(const struct relocation *relocation, uint64_t address)
{
    switch (relocation->kind) {
    case RELOCATION_THUMB_BRANCH24:
        return address & ~UINT64_C(1);
    case RELOCATION_ARM64_PAGE21:
    case RELOCATION_ARM64_TLS_PAGE21:
        return address & ~PAGE_BITS;
    case RELOCATION_ARM64_LOW12_ADD:
    case RELOCATION_ARM64_LOW12_LOAD:
    case RELOCATION_ARM64_TLS_LOW12_ADD:
    case RELOCATION_ARM64_TLS_LOW12_LOAD:
        return address & PAGE_BITS;
    case RELOCATION_SECTION_RELATIVE32:
        return (uint64_t)relocation->addend;
    case RELOCATION_ARM64_SECTION_HIGH12:
        return (uint64_t)relocation->addend & ~PAGE_BITS;
    case RELOCATION_ARM64_SECTION_LOW12:
        return (uint64_t)relocation->addend & PAGE_BITS;
    case RELOCATION_ARM64_TLS_CALL:
        return 0;
    default:
        return address;
    }
}

static bool is_out_of_range(const struct relocation *relocation, uint64_t site, uint64_t target)
{
    static const struct {
        uint64_t from, reach;
    } ranges[RELOCATION_KIND_COUNT] = {
        [RELOCATION_RELATIVE32] = {4, UINT64_C(1) << 31},   [RELOCATION_X64_TLS_GD] = {0, UINT64_C(1) << 31},
        [RELOCATION_THUMB_BRANCH24] = {4, 1 << 24},         [RELOCATION_ARM64_BRANCH26] = {0, 1 << 27},
        [RELOCATION_ARM64_PAGE21] = {0, UINT64_C(1) << 32}, [RELOCATION_ARM64_TLS_PAGE21] = {0, UINT64_C(1) << 32},
    };
    uint64_t reach = ranges[relocation->kind].reach;
    uint64_t distance = part_of(relocation, target) - part_of(relocation, site + ranges[relocation->kind].from);
    return reach ? distance + reach >= 2 * reach : target > UINT32_MAX;
}

static const char *fault_of_stub(struct checker *checker, const struct relocation *relocation, uint64_t stub)
{
    uint64_t target = relocation->target + (uint64_t)relocation->addend;
    if (!is_out_of_range(relocation, checker->output->blocks.items[relocation->block].address + relocation->offset,
                         target))
        return "has a stub or slot that it does not need";
    if (part_of(relocation, PAGE_BITS) == 0 && (stub ^ target) & PAGE_BITS)
        return "has a slot at another page offset";
    vector_each (block, &checker->output->blocks)
        if (stub - block->address < block->allocated)
            return "has a stub or slot inside a block";
    if (map_get(&checker->stubs, stub))
        return "shares its stub or slot";
    map_put(&checker->stubs, stub, 1);
    return NULL;
}

static bool check_site(struct checker *checker, const struct relocation *relocation, uint64_t stub, struct error *error)
{
    uint64_t expected = part_of(relocation, stub ? stub : relocation->target + (uint64_t)relocation->addend);
    uint64_t found = read_site(checker, relocation);
    const char *fault = stub ? fault_of_stub(checker, relocation, stub) : NULL;
    if (fault || found != expected)
        return fail(error, "the %s at 0x%x of block %u %s: it gives 0x%" PRIx64 " for 0x%" PRIx64,
                    relocation_kind_name(relocation->kind), relocation->offset, relocation->block,
                    fault ? fault : "misses", found, expected);
    return true;
}

static bool check_sites(struct checker *checker, const uint64_t *stubs, struct reach_counts *counts,
                        struct error *error)
{
    struct map seen = {0}; // Of several relocations at one place, the last one stands.
    bool reached = true;
    for (size_t i = checker->output->relocations.count; reached && i--;) {
        const struct relocation *relocation = &checker->output->relocations.items[i];
        uint64_t place = (uint64_t)relocation->block << 32 | relocation->offset;
        if (map_get(&seen, place))
            continue;
        map_put(&seen, place, 1);
        reached = check_site(checker, relocation, stubs[i], error);
        ++*(stubs[i] ? &counts->stubed : &counts->direct);
    }
    map_free(&seen);
    return reached;
}

bool check_reach(const struct output *output, struct reach_counts *counts, struct arena *arena, struct error *error)
{
    struct output *patched = output_clone(output, arena);
    uint64_t *stubs = arena_new(arena, uint64_t, output->relocations.count);
    if (!output_relocate(patched, stubs, arena, error))
        return false;
    const struct machine *machine = machine_of(output->target.architecture);
    struct checker checker = {.output = patched};
    if (cs_open(machine->architecture, machine->mode, &checker.capstone))
        return fail(error, "capstone does not start");
    cs_option(checker.capstone, CS_OPT_DETAIL, CS_OPT_ON);
    checker.instruction = cs_malloc(checker.capstone);
    bool reached = check_sites(&checker, stubs, counts, error);
    cs_free(checker.instruction, 1);
    cs_close(&checker.capstone);
    map_free(&checker.stubs);
    return reached;
}
