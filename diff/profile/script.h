// Reads the text of `perf script` as a stream of samples. It keeps one sample at a time, and leaves out no branch.
#pragma once

#include "diff/profile/code_map.h"
#include "support/error.h"

enum {
    SCRIPT_LINE_LIMIT = 1 << 20,  // Bytes.
    SCRIPT_FRAME_LIMIT = 1 << 16, // Of one call chain.
};

struct trace_address {
    uint64_t address;
    struct code_location location; // `location.code` is NULL for an address outside JIT code.
};

struct trace_branch {
    struct trace_address from, to;
};

struct trace_sample {
    // The sampled instruction, then any return addresses, innermost first. Empty where the trace has no "ip".
    VECTOR(struct trace_address) frames;
    // The newest first.
    VECTOR(struct trace_branch) branches;
};

// The sample is valid during the call only.
typedef void sample_taker(void *state, const struct trace_sample *sample);

// `path` may be a pipe, or "-" for standard input. `code` must be indexed.
bool script_read(const char *path, const struct code_map *code, sample_taker *take, void *state, struct error *error);
