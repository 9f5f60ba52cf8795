// Each part prints nothing where the scene lacks it.
#include "replay/triage/crash_report.h"

#include "support/escape.h"
#include "support/process/symbols.h"

#include <capstone.h>
#include <errno.h>
#include <inttypes.h>

enum {
    NEIGHBOURS = 3,
    SHOWN_FRAMES = 24,
    NULL_PAGE_BYTES = 64 << 10,
    PAGE_FAULT_WRITE = 1 << 1,
    PAGE_FAULT_FETCH = 1 << 4,
};

static void print_signal(const struct crash_state *state, struct buffer *out)
{
    greg_t access = state->registers[REG_ERR];
    const char *doing = access & PAGE_FAULT_FETCH ? "executing" : access & PAGE_FAULT_WRITE ? "writing" : "reading";
    buffer_printf(out, "Signal: SIG%s", sigabbrev_np(state->signal));
    if (state->code <= 0)
        buffer_text(out, ", sent rather than caused by an instruction");
    else if (state->signal == SIGSEGV && state->code == SI_KERNEL)
        buffer_text(out, ", on an address that is not canonical or not aligned");
    else if (state->signal == SIGSEGV || state->signal == SIGBUS)
        buffer_printf(out, ", %s 0x%" PRIx64 "%s", doing, state->address,
                      crash_state_is_stack_overflow(state) ? ", past the end of the stack"
                      : state->address < NULL_PAGE_BYTES   ? ", through a null pointer"
                                                           : "");
    buffer_byte(out, '\n');
}

// An assert's or a hang's innermost frames may well be the harness's, and so may those of a recursion's last call.
static void print_blame(struct symbols *symbols, struct buffer *out)
{
    const struct crash_state *state = symbols->state;
    const struct frame *site = crash_state_first_frame(state, MODULE_LIBRARY),
                       *first = crash_state_first_frame(state, MODULE_PROGRAM);
    bool is_fault = state->signal && !crash_state_is_limit(state) && state->error != ENOMEM &&
                    !crash_state_is_stack_overflow(state);
    if (site && (site == first || !is_fault)) {
        buffer_text(out, "Fault: in the JIT, ");
        escape_line(out, symbols_module_path(symbols, site->module));
        buffer_byte(out, '\n');
    } else if (site) {
        buffer_text(out, "Fault: in the harness, as it served the JIT; a bad argument or a damaged heap can do that\n");
    } else {
        buffer_printf(out, "Fault: %s\n", first ? "in the harness" : "unknown, as the stack cannot be walked");
    }
}

// x64 cannot be decoded backwards, but from far enough back a decoder falls into step.
static size_t decode_around(csh decoder, const struct crash_state *state, cs_insn **instructions, size_t *faulting)
{
    for (uint32_t back = state->bytes_before + 1; back--;) {
        size_t count = cs_disasm(decoder, state->code_bytes + CRASH_CODE_BYTES - back, back + state->bytes_after,
                                 state->frames[0].offset - back, 0, instructions);
        for (*faulting = 0; *faulting < count; ++*faulting)
            if ((*instructions)[*faulting].address == state->frames[0].offset)
                return count;
        if (count)
            cs_free(*instructions, count);
    }
    return 0;
}

static void print_instructions(const struct crash_state *state, struct buffer *out)
{
    csh decoder;
    if (!state->bytes_after || !state->frame_count || cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return;
    cs_insn *instructions;
    size_t faulting, count = decode_around(decoder, state, &instructions, &faulting);
    if (count) {
        buffer_text(out, "Instructions:\n");
        for (size_t i = faulting - MIN(faulting, NEIGHBOURS); i < MIN(count, faulting + 1 + NEIGHBOURS); i++)
            buffer_printf(out, "  %s 0x%" PRIx64 "  %s%s%s\n", i == faulting ? "=>" : "  ", instructions[i].address,
                          instructions[i].mnemonic, *instructions[i].op_str ? " " : "", instructions[i].op_str);
        cs_free(instructions, count);
    }
    cs_close(&decoder);
}

static void print_registers(const struct crash_state *state, struct buffer *out)
{
    static const struct {
        const char *name;
        int index;
    } registers[] = {{"rax", REG_RAX}, {"rbx", REG_RBX}, {"rcx", REG_RCX}, {"rdx", REG_RDX}, {"rsi", REG_RSI},
                     {"rdi", REG_RDI}, {"rbp", REG_RBP}, {"rsp", REG_RSP}, {"r8", REG_R8},   {"r9", REG_R9},
                     {"r10", REG_R10}, {"r11", REG_R11}, {"r12", REG_R12}, {"r13", REG_R13}, {"r14", REG_R14},
                     {"r15", REG_R15}, {"rip", REG_RIP}, {"efl", REG_EFL}};
    buffer_text(out, "Registers:");
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        buffer_printf(out, "%s  %-3s %016" PRIx64, i % 4 ? "" : "\n", registers[i].name,
                      (uint64_t)state->registers[registers[i].index]);
    buffer_byte(out, '\n');
}

// The frames outside the JIT's outermost are the same in every compile, and those inside an assert are the trail's.
static void print_stack(struct symbols *symbols, struct buffer *out)
{
    const struct crash_state *state = symbols->state;
    const struct frame *site = crash_state_first_frame(state, MODULE_LIBRARY);
    uint32_t first = site && !state->signal ? (uint32_t)(site - state->frames) : 0, end = state->frame_count;
    while (site && state->modules[state->frames[end - 1].module].role != MODULE_LIBRARY)
        end--;
    struct buffer line = {0};
    buffer_text(out, "Stack:\n");
    uint32_t at = first;
    for (unsigned shown = 0; at < end && shown < SHOWN_FRAMES; shown++) {
        const struct frame *frame = &state->frames[at];
        line.size = 0;
        symbols_print(symbols, frame, FRAME_SOURCE, &line);
        buffer_printf(out, "  %2u  ", at - first);
        escape_line(out, buffer_string(&line));
        unsigned repeats = 0;
        while (++at < end && state->frames[at].module == frame->module && state->frames[at].offset == frame->offset)
            repeats++;
        if (repeats)
            buffer_printf(out, ", and %u times more", repeats);
        buffer_byte(out, '\n');
    }
    if (at < end || state->frame_count == MAX_FRAMES)
        buffer_text(out, "      ...\n");
    buffer_free(&line);
}

void crash_report(const struct crash_state *state, const char *jit_path, struct buffer *out)
{
    struct symbols symbols = {.state = state, .library_path = jit_path};
    if (state->signal && !crash_state_is_limit(state))
        print_signal(state, out);
    if (state->frame_count)
        print_blame(&symbols, out);
    // A signal that was sent finds the process in the C library, where there is nothing to learn.
    if (state->signal == HANG_SIGNAL || (state->code > 0 && !crash_state_is_limit(state))) {
        print_instructions(state, out);
        print_registers(state, out);
    }
    if (state->frame_count)
        print_stack(&symbols, out);
    symbols_free(&symbols);
}
