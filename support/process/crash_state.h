// A process's own record of its crash: the signal, the registers and the stack. It needs no ptrace and no core file,
// and costs nothing before the crash. Another process can read it from shared memory, as it holds no pointer to follow.
#pragma once

#include "support/process/host_x64.h"

#include <signal.h>

enum {
    MAX_FRAMES = 256,
    MAX_MODULES = 16,
    CRASH_CODE_BYTES = 96,   // On each side of the instruction.
    HANG_SIGNAL = SIGALRM,   // Sent to a hung process, so that it saves its state and exits.
    MEMORY_SIGNAL = SIGPROF, // The timer signal on which a process checks its memory limit.
};

// In ascending order of how likely a frame in it is to be at fault.
enum module_role {
    MODULE_UNKNOWN,
    MODULE_SYSTEM,  // The C library and the like, which act for their caller.
    MODULE_PROGRAM, // The executable itself.
    MODULE_LIBRARY, // Any other, such as one that the program loaded with dlopen.
};

struct module {
    enum module_role role;
    uint64_t base;
    char path[1024]; // Only the file's name, for a private copy.
};

struct frame {
    uint32_t module;   // An index; 0 for an address in no module.
    bool is_call;      // `offset` is a return address.
    uint64_t offset;   // From the module's base.
    uint64_t function; // Where its function starts, likewise.
};

// All zeroes means no crash. The fields are filled in order, so a handler that fails leaves the earlier ones.
struct crash_state {
    int signal, code; // 0 where there was no signal.
    int error;        // The value of errno.
    uint64_t address;
    mcontext_t registers;
    uint32_t module_count, frame_count;
    struct module modules[MAX_MODULES];
    struct frame frames[MAX_FRAMES]; // The innermost first.
    uint32_t bytes_before, bytes_after;
    uint8_t code_bytes[2 * CRASH_CODE_BYTES]; // The instruction is in the middle.
};

// From now on, a fatal signal or a call of exit fills in the state and ends this process at once.
void crash_state_watch(struct crash_state *state);
// Installs a handler that runs on the alternate signal stack, and that no other of ours interrupts.
void crash_state_handle(int signal, void (*handler)(int signal, siginfo_t *info, void *context));
// The handler of the fatal signals.
__attribute__((noreturn)) void crash_state_end_process(int signal, siginfo_t *info, void *context);
// Saves the caller's stack.
void crash_state_note_stack(struct crash_state *state);

// Clamps the counts and indexes of a state that another process wrote.
void crash_state_make_safe(struct crash_state *state);

// Whether the time or memory limit ended the process, and not a fault.
static inline bool crash_state_is_limit(const struct crash_state *state)
{
    return state->signal == HANG_SIGNAL || state->signal == MEMORY_SIGNAL;
}

bool crash_state_is_stack_overflow(const struct crash_state *state);
// The innermost frame whose module has at least that role, or NULL.
const struct frame *crash_state_first_frame(const struct crash_state *state, enum module_role role);
// For a stack overflow: a frame of the recursion, whose function does not depend on where the stack ran out; or NULL.
const struct frame *crash_state_recursion(const struct crash_state *state);
