// Names the stack frames of a crash state.
#pragma once

#include "support/process/crash_state.h"
#include "support/symbols.h"

enum frame_detail {
    FRAME_FUNCTION, // `Class::method (library.so)`, or without symbols `library.so+0x1200`.
    FRAME_SITE,     // `Class::method+0x34 (library.so)`, or `library.so+0x1234`.
    FRAME_SOURCE,   // Also the offset in the module, and any file and line.
};

// Set the first two and zero the rest.
struct frame_names {
    const struct crash_state *state;
    const char *library_path; // Of a library that the state may know only by the name of a private copy.
    struct symbols modules[MAX_MODULES];
};

const char *frame_names_module(const struct frame_names *names, uint32_t module);
void frame_names_print(struct frame_names *names, const struct frame *frame, enum frame_detail detail,
                       struct buffer *out);
void frame_names_free(struct frame_names *names);
