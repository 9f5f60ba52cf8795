// Registers, page faults and disassembly on Linux x64.
#include "support/process/host_x64.h"

#include <capstone.h>
#include <inttypes.h>

enum {
    NEIGHBOURS = 3, // Instructions shown on each side.
    PAGE_FAULT_WRITE = 1 << 1,
    PAGE_FAULT_FETCH = 1 << 4,
};

void host_set_program_counter(mcontext_t *registers, uint64_t address)
{
    registers->gregs[REG_RIP] = (greg_t)address;
}

uint64_t host_stack_pointer(const mcontext_t *registers)
{
    return (uint64_t)registers->gregs[REG_RSP];
}

// A sanitizer does not expect anything to read a return address.
__attribute__((no_sanitize("address", "undefined"))) void host_undo_call(mcontext_t *registers)
{
    registers->gregs[REG_RIP] = *(const greg_t *)as_pointer(host_stack_pointer(registers));
    registers->gregs[REG_RSP] += (greg_t)sizeof(greg_t);
}

const char *host_fault_access(const mcontext_t *registers)
{
    greg_t access = registers->gregs[REG_ERR];
    return access & PAGE_FAULT_FETCH ? "executing" : access & PAGE_FAULT_WRITE ? "writing" : "reading";
}

void host_print_registers(const mcontext_t *registers, struct buffer *out)
{
    static const struct {
        const char *name;
        int index;
    } shown[] = {{"rax", REG_RAX}, {"rbx", REG_RBX}, {"rcx", REG_RCX}, {"rdx", REG_RDX}, {"rsi", REG_RSI},
                 {"rdi", REG_RDI}, {"rbp", REG_RBP}, {"rsp", REG_RSP}, {"r8", REG_R8},   {"r9", REG_R9},
                 {"r10", REG_R10}, {"r11", REG_R11}, {"r12", REG_R12}, {"r13", REG_R13}, {"r14", REG_R14},
                 {"r15", REG_R15}, {"rip", REG_RIP}, {"efl", REG_EFL}};
    buffer_text(out, "Registers:");
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        buffer_printf(out, "%s  %-3s %016" PRIx64, i % 4 ? "" : "\n", shown[i].name,
                      (uint64_t)registers->gregs[shown[i].index]);
    buffer_byte(out, '\n');
}

// Returns false, and prints nothing, where no instruction starts at the address.
static bool print_around(const cs_insn *instructions, size_t count, uint64_t address, struct buffer *out)
{
    size_t at = 0;
    while (at < count && instructions[at].address != address)
        at++;
    if (at == count)
        return false;
    buffer_text(out, "Instructions:\n");
    for (size_t i = at - MIN(at, NEIGHBOURS); i < MIN(count, at + 1 + NEIGHBOURS); i++)
        buffer_printf(out, "  %s 0x%" PRIx64 "  %s%s%s\n", i == at ? "=>" : "  ", instructions[i].address,
                      instructions[i].mnemonic, *instructions[i].op_str ? " " : "", instructions[i].op_str);
    return true;
}

// x64 cannot be decoded backwards, but a decoder that starts far enough back finds the instruction boundaries.
void host_print_instructions(const uint8_t *code, size_t before, size_t after, uint64_t address, struct buffer *out)
{
    csh decoder;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return;
    bool printed = false;
    for (size_t back = before + 1; !printed && back--;) {
        cs_insn *instructions = NULL;
        size_t count = cs_disasm(decoder, code - back, back + after, address - back, 0, &instructions);
        printed = print_around(instructions, count, address, out);
        cs_free(instructions, count);
    }
    cs_close(&decoder);
}

void host_trap_before(const void *function)
{
    __asm__ volatile("int3" : : "D"(function) : "memory");
}
