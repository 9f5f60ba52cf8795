// What the JIT-EE headers expect from the runtime's own build, so that they compile outside it.
#pragma once

#include <stddef.h>

// The header that every probe starts with. It includes the JIT-EE headers.
#define PRELUDE_NAME "probe_prelude.h"

struct prelude_file {
    const char *name, *text;
};

// The prelude, and stand-ins for headers that would pull in the whole platform layer.
extern const struct prelude_file prelude_files[];
extern const size_t prelude_file_count;
