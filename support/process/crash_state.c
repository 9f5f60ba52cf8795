// Signal and exit handlers that save the crash state. Up to the last flush they allocate nothing, since the heap may be
// what is damaged.
#include "support/process/crash_state.h"

#include "support/modules.h"
#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <unwind.h>

enum {
    HANDLER_STACK_BYTES = 256 << 10,
    STACK_PROBE_BYTES = 64 << 10, // How far from the stack pointer a function may first touch its frame.
    HANDLER_SECONDS = 3,
};

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS, HANG_SIGNAL};

static struct crash_state *watched;

// All zeroes where the address is in no module's code.
static struct loaded_module code_at(uint64_t address)
{
    struct loaded_module module = module_at(address);
    return module.segment && module.segment->p_flags & PF_X ? module : (struct loaded_module){0};
}

static enum module_role role_of(const char *path)
{
    return !*path ? MODULE_PROGRAM : module_is_system(path) ? MODULE_SYSTEM : MODULE_LIBRARY;
}

static void name_module(struct module *module, const char *name)
{
    static const char copy[] = "/memfd:";
    char target[sizeof module->path] = "";
    if ((!*name || starts_with(name, "/proc/")) &&
        readlink(*name ? name : "/proc/self/exe", target, sizeof target - 1) > 0)
        name = target;
    if (starts_with(target, copy)) {
        name += strlen(copy);
        target[strlen(target) - strlen(" (deleted)")] = '\0';
    }
    copy_bytes(module->path, name, MIN(strlen(name), sizeof module->path - 1));
}

static uint32_t module_index(struct crash_state *state, struct loaded_module loaded)
{
    for (uint32_t i = 1; i < state->module_count; i++)
        if (loaded.path && state->modules[i].base == loaded.base)
            return i;
    if (!loaded.path || state->module_count == MAX_MODULES)
        return 0;
    struct module *module = &state->modules[state->module_count];
    *module = (struct module){.role = role_of(loaded.path), .base = loaded.base};
    name_module(module, loaded.path);
    return state->module_count++;
}

static void add_frame(struct crash_state *state, uint64_t address, uint64_t function, bool is_call)
{
    uint32_t module = module_index(state, code_at(address - is_call));
    uint64_t base = state->modules[module].base;
    state->frames[state->frame_count] = (struct frame){module, is_call, address - base, function - base};
    state->frame_count++;
}

struct stack_walk {
    struct crash_state *state;
    uint64_t first; // The frames before the one at this address are our own.
    bool first_is_call;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *data)
{
    struct stack_walk *walk = data;
    uint64_t address = _Unwind_GetIP(context);
    if (!address || (walk->first && address != walk->first))
        return _URC_NO_REASON;
    add_frame(walk->state, address, _Unwind_GetRegionStart(context), !walk->first || walk->first_is_call);
    walk->first = 0;
    return walk->state->frame_count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

__attribute__((noinline)) void crash_state_note_stack(struct crash_state *state)
{
    state->module_count = 1;
    state->frame_count = 0;
    _Unwind_Backtrace(visit_frame, &(struct stack_walk){state, as_word(__builtin_return_address(0)), true});
}

static void save_code(struct crash_state *state, uint64_t address)
{
    struct loaded_module module = code_at(address);
    if (!module.segment)
        return;
    uint64_t offset = address - module.base - module.segment->p_vaddr;
    size_t before = MIN(offset, CRASH_CODE_BYTES);
    size_t after = MIN(module.segment->p_memsz - offset, CRASH_CODE_BYTES);
    memcpy(state->code_bytes + CRASH_CODE_BYTES - before, as_pointer(address - before), before + after);
    state->bytes_before = (uint32_t)before;
    state->bytes_after = (uint32_t)after;
}

static void unblock(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

// The loader, the unwinder and the streams take locks, which the crashed code may hold; and they may fail too.
static void prepare_to_exit(void)
{
    watched->error = errno;
    (void)signal(MEMORY_SIGNAL, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        (void)signal(fatal_signals[i], SIG_DFL);
    unblock(SIGALRM);
    alarm(HANDLER_SECONDS);
}

// What the process printed last is still in stdio's buffers.
__attribute__((noreturn)) static void end_process(int status)
{
    (void)fflush(NULL);
    _exit(status);
}

__attribute__((no_sanitize("address", "undefined"))) void crash_state_end_process(int signal, siginfo_t *info,
                                                                                  void *context)
{
    prepare_to_exit();
    struct crash_state *state = watched;
    mcontext_t *registers = host_registers(context);
    state->code = info->si_code;
    state->address = info->si_code > 0 ? as_word(info->si_addr) : 0;
    state->signal = signal;
    state->registers = *registers;
    state->module_count = 1;
    uint64_t instruction = host_program_counter(registers);
    save_code(state, instruction);
    // After a call through a wild pointer, the unwinder must start from the caller.
    bool wild = signal == SIGSEGV && info->si_code > 0 && state->address == instruction;
    if (wild) {
        add_frame(state, instruction, instruction, false);
        host_undo_call(registers);
    }
    _Unwind_Backtrace(visit_frame, &(struct stack_walk){state, host_program_counter(registers), wild});
    end_process(EXIT_FAILURE);
}

static void on_exit_call(int status, UNUSED void *unused)
{
    prepare_to_exit();
    crash_state_note_stack(watched);
    // Drops the frame of this handler.
    if (watched->frame_count)
        memmove(watched->frames, watched->frames + 1, --watched->frame_count * sizeof *watched->frames);
    end_process(status);
}

void crash_state_handle(int signal, void (*handler)(int signal, siginfo_t *info, void *context))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, MEMORY_SIGNAL);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaddset(&action.sa_mask, fatal_signals[i]);
    sigaction(signal, &action, NULL);
    unblock(signal);
}

void crash_state_watch(struct crash_state *state)
{
    static uint8_t stack[HANDLER_STACK_BYTES];
    watched = state;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        crash_state_handle(fatal_signals[i], crash_state_end_process);
    on_exit(on_exit_call, NULL);
}

void crash_state_make_safe(struct crash_state *state)
{
    state->frame_count = MIN(state->frame_count, MAX_FRAMES);
    state->bytes_before = MIN(state->bytes_before, CRASH_CODE_BYTES);
    state->bytes_after = MIN(state->bytes_after, CRASH_CODE_BYTES);
    for (uint32_t i = 0; i < state->frame_count; i++)
        state->frames[i].module %= MAX_MODULES;
    for (size_t i = 0; i < MAX_MODULES; i++)
        state->modules[i].path[sizeof state->modules[i].path - 1] = '\0';
}

bool crash_state_is_stack_overflow(const struct crash_state *state)
{
    uint64_t distance = state->address - host_stack_pointer(&state->registers) + STACK_PROBE_BYTES;
    return state->signal == SIGSEGV && state->address != host_program_counter(&state->registers) &&
           distance < 2 * STACK_PROBE_BYTES;
}

const struct frame *crash_state_first_frame(const struct crash_state *state, enum module_role role)
{
    for (const struct frame *frame = state->frames; frame < state->frames + state->frame_count; frame++)
        if (state->modules[frame->module].role >= role)
            return frame;
    return NULL;
}

static unsigned occurrences(const struct crash_state *state, const struct frame *frame)
{
    unsigned count = 0;
    for (const struct frame *other = state->frames; other < state->frames + state->frame_count; other++)
        count += other->module == frame->module && other->function == frame->function;
    return state->modules[frame->module].role == MODULE_LIBRARY ? count : 0;
}

// How often each function of the recursion appears depends on where the stack ran out. So this takes, of the frequent
// ones, that with the lowest address.
const struct frame *crash_state_recursion(const struct crash_state *state)
{
    unsigned most = 0;
    for (uint32_t i = 0; i < state->frame_count; i++)
        most = MAX(most, occurrences(state, &state->frames[i]));
    const struct frame *chosen = NULL;
    for (const struct frame *frame = state->frames; frame < state->frames + state->frame_count; frame++)
        if (occurrences(state, frame) > MAX(most / 3, 2) && (!chosen || frame->function < chosen->function))
            chosen = frame;
    return chosen;
}
