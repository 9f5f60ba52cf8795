// Names the frames of a scene, from each module's file or the .dbg file beside it.
#pragma once

#include "support/buffer.h"
#include "support/process/crash_state.h"

enum frame_detail {
    FRAME_FUNCTION, // `Class::method (library.so)`, or without symbols `library.so+0x1200`.
    FRAME_SITE,     // `Class::method+0x34 (library.so)`, or `library.so+0x1234`.
    FRAME_SOURCE,   // Also the offset in the module, and any file and line.
};

// Set the first two and zero the rest.
struct symbols {
    const struct crash_state *state;
    const char *library_path; // Of a library that the state may know only by the name of a private copy.
    struct Dwfl *files[MAX_MODULES];
    struct Dwfl_Module *modules[MAX_MODULES];
};

const char *symbols_module_path(const struct symbols *symbols, uint32_t module);
void symbols_print(struct symbols *symbols, const struct frame *frame, enum frame_detail detail, struct buffer *out);
void symbols_free(struct symbols *symbols);
