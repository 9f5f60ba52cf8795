// Forms signatures. A crash is placed by its innermost frame in a JIT, and any other failure by its message.
#include "replay/triage/triage.h"

#include "support/escape.h"
#include "support/process/frame_names.h"

#include <ctype.h>

static void sign_crash(const struct crash *crash, const char *jit_path, struct buffer *out)
{
    const struct crash_state *state = &crash->state;
    ON_LEAVING(frame_names_free) struct frame_names names = {.state = state, .library_path = jit_path};
    const struct frame *site = crash_state_first_frame(state, MODULE_LIBRARY),
                       *first = crash_state_first_frame(state, MODULE_PROGRAM);
    buffer_text(out, crash_cause(crash).text);
    // Time and memory run out at some moment or other, so no frame is sure to repeat.
    if (crash->timed_out || crash->out_of_memory)
        return;
    if (crash_state_is_stack_overflow(state)) {
        const struct frame *recursion = crash_state_recursion(state);
        buffer_text(out, site ? ": stack overflow in " : ": stack overflow");
        if (site)
            frame_names_print(&names, recursion ? recursion : site, FRAME_FUNCTION, out);
    } else if (first) {
        buffer_text(out, first == site ? " in " : site ? " in the harness, called from " : " in the harness, at ");
        frame_names_print(&names, site ? site : first, FRAME_SITE, out);
    }
}

// A checked JIT says "Assertion failed 'TEST' in 'METHOD' during 'PHASE' (IL size...)", and we add " (FILE:LINE)".
static void sign_assert(const char *text, struct buffer *out)
{
    const char *method = starts_with(text, "Assertion failed '") ? strstr(text, "' in '") : NULL;
    const char *source = strrchr(text, '(');
    if (method && source > method)
        buffer_printf(out, "%.*s' %s", (int)(method - text), text, source);
    else
        buffer_text(out, text);
}

// Offsets and sizes differ from method to method.
static void sign_without_numbers(const char *text, struct buffer *out)
{
    for (const char *at = text; *at;) {
        bool is_number = isdigit((uint8_t)*at) && (at == text || !isalnum((uint8_t)at[-1]));
        buffer_byte(out, is_number ? 'N' : (uint8_t)*at);
        at += is_number ? strspn(at, "0123456789abcdefx") : 1;
    }
}

const char *failure_signature(const struct worker_state *worker, const struct compile_result *result)
{
    const struct compilation *compilation = &result->compilation;
    const struct crash *crash = result->crash;
    const char *jit_path = config_jit_path(engine_config(worker->engine), result->request.side);
    const char *failure = compilation->failure ? compilation->failure : "";
    LOCAL_BUFFER(text);
    LOCAL_BUFFER(line);
    if (crash)
        sign_crash(crash, jit_path, &text);
    else if (compilation->summary.outcome == OUTCOME_ASSERT)
        sign_assert(failure, &text);
    else if (compilation->summary.outcome == OUTCOME_INVALID)
        sign_without_numbers(failure, &text);
    else
        buffer_text(&text, failure);
    escape_line(&line, buffer_string(&text));
    return arena_string(worker->arena, buffer_string(&line));
}
