// Writes the `interface` and `struct` sections of a description from debug information.
#pragma once

#include "jitiface/derive/debug_info.h"
#include "support/arena.h"
#include "support/buffer.h"

struct layout {
    const char *text;
    VECTOR(const char *) enums; // Those that the methods and the fields use.
};

// What it gives lives in `arena` and in `info`.
bool layout_describe(const struct debug_info *info, struct arena *arena, struct layout *layout, struct error *error);
