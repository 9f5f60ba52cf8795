// Builds and runs probes: small C++ programs that see a checkout's JIT-EE headers, private members included.
#pragma once

#include "support/arena.h"
#include "support/buffer.h"

struct probes {
    struct arena arena;
    const char *headers; // The folder of corjit.h.
    const char *folder;  // A temporary one, for the probes' files.
    unsigned count;
};

// Call `probes_close` whether or not this succeeds.
bool probes_open(struct probes *probes, const char *checkout, struct error *error);
void probes_close(struct probes *probes);

// Appends a #define line for each macro that the headers leave defined. `target` is such as "TARGET_AMD64".
bool probe_macros(struct probes *probes, const char *target, struct buffer *out, struct error *error);
// Gives the path of the program, which has debug information for every type.
const char *probe_build(struct probes *probes, const char *target, const char *source, struct error *error);
// Appends what the program prints.
bool probe_run(struct probes *probes, const char *program, const char *argument, struct buffer *out,
               struct error *error);
