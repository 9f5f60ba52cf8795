// All that depends on the processor that this program runs on. A port replaces this file and host_x64.c, and lists the
// loader's platform names in cmake/audit.cmake.
#pragma once

#include "support/buffer.h"

#include <elf.h>
#include <ucontext.h>

#define HOST_NAME "x64"
#define HOST_ELF_MACHINE EM_X86_64
#define HOST_PLATFORM "x86_64" // The dynamic loader's $PLATFORM on a plain processor.

#define HOST_ADDRESS_LIMIT (UINT64_C(1) << 47) // The end of user space.
// Linux maps nothing near this unless asked. Its low half is large, so that two small numbers side by side, as in a
// jump table, never read as an address here.
#define HOST_UNUSED_ADDRESS UINT64_C(0x30006b2d0000)

// The registers of the interrupted code, from the last argument of a signal handler.
static inline mcontext_t *host_registers(void *signal_context)
{
    return &((ucontext_t *)signal_context)->uc_mcontext;
}

static inline uint64_t host_program_counter(const mcontext_t *registers)
{
    return (uint64_t)registers->gregs[REG_RIP];
}

void host_set_program_counter(mcontext_t *registers, uint64_t address);
uint64_t host_stack_pointer(const mcontext_t *registers);
// Returns to the caller from the first instruction of a function.
void host_undo_call(mcontext_t *registers);
// What caused a page fault: "reading", "writing" or "executing".
const char *host_fault_access(const mcontext_t *registers);

void host_print_registers(const mcontext_t *registers, struct buffer *out);
// Disassembles a few instructions around the one at `code`, which is shown at `address`. There are `before` bytes to
// read before it, and `after` from it on.
void host_print_instructions(const uint8_t *code, size_t before, size_t after, uint64_t address, struct buffer *out);

// Traps into gdb, where HOST_GDB_BREAKPOINT then sets a temporary breakpoint at `function`.
void host_trap_before(const void *function);
#define HOST_GDB_BREAKPOINT "tbreak *$rdi"
