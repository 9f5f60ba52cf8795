// Prints a crash state. Each part is left out where the state lacks it.
#include "replay/triage/triage.h"

#include "support/escape.h"
#include "support/process/frame_names.h"

#include <errno.h>
#include <inttypes.h>

enum {
    SHOWN_FRAMES = 24,
    NULL_PAGE_BYTES = 64 << 10,
};

static void print_signal(const struct crash_state *state, struct buffer *out)
{
    buffer_printf(out, "Signal: SIG%s", sigabbrev_np(state->signal));
    if (state->code <= 0)
        buffer_text(out, ", sent rather than caused by an instruction");
    else if (state->signal == SIGSEGV && state->code == SI_KERNEL)
        buffer_text(out, ", on an address that is not canonical or not aligned");
    else if (state->signal == SIGSEGV || state->signal == SIGBUS)
        buffer_printf(out, ", %s 0x%" PRIx64 "%s", host_fault_access(&state->registers), state->address,
                      crash_state_is_stack_overflow(state) ? ", past the end of the stack"
                      : state->address < NULL_PAGE_BYTES   ? ", through a null pointer"
                                                           : "");
    buffer_byte(out, '\n');
}

// An assert's or a hang's innermost frames may well be the harness's, and so may those of a recursion's last call.
static void print_blame(struct frame_names *names, struct buffer *out)
{
    const struct crash_state *state = names->state;
    const struct frame *site = crash_state_first_frame(state, MODULE_LIBRARY),
                       *first = crash_state_first_frame(state, MODULE_PROGRAM);
    bool is_fault = state->signal && !crash_state_is_limit(state) && state->error != ENOMEM &&
                    !crash_state_is_stack_overflow(state);
    if (site && (site == first || !is_fault)) {
        buffer_text(out, "Fault: in the JIT, ");
        escape_whole_line(out, frame_names_module(names, site->module));
    } else if (site) {
        buffer_text(out, "Fault: in the harness, as it served the JIT; a bad argument or a damaged heap can do that\n");
    } else {
        buffer_printf(out, "Fault: %s\n", first ? "in the harness" : "unknown, as the stack cannot be walked");
    }
}

// The frames outside the JIT's outermost are the same in every compile, and those inside an assert are the trail's.
static void print_stack(struct frame_names *names, struct buffer *out)
{
    const struct crash_state *state = names->state;
    const struct frame *site = crash_state_first_frame(state, MODULE_LIBRARY);
    uint32_t first = site && !state->signal ? (uint32_t)(site - state->frames) : 0, end = state->frame_count;
    while (site && state->modules[state->frames[end - 1].module].role != MODULE_LIBRARY)
        end--;
    LOCAL_BUFFER(line);
    buffer_text(out, "Stack:\n");
    uint32_t at = first;
    for (unsigned shown = 0; at < end && shown < SHOWN_FRAMES; shown++) {
        const struct frame *frame = &state->frames[at];
        line.size = 0;
        frame_names_print(names, frame, FRAME_SOURCE, &line);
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
}

void crash_report(const struct crash_state *state, const char *jit_path, struct buffer *out)
{
    ON_LEAVING(frame_names_free) struct frame_names names = {.state = state, .library_path = jit_path};
    if (state->signal && !crash_state_is_limit(state))
        print_signal(state, out);
    if (state->frame_count)
        print_blame(&names, out);
    // A signal that was sent finds the process in the C library, where there is nothing to learn.
    if (state->signal == HANG_SIGNAL || (state->code > 0 && !crash_state_is_limit(state))) {
        if (state->bytes_after && state->frame_count)
            host_print_instructions(state->code_bytes + CRASH_CODE_BYTES, state->bytes_before, state->bytes_after,
                                    state->frames[0].offset, out);
        host_print_registers(&state->registers, out);
    }
    if (state->frame_count)
        print_stack(&names, out);
}
