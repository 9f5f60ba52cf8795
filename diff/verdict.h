// The verdict: whether two outputs are the same, and if not, in which parts. It is exact: relocations compare by kind
// and target, and every other bit as it is. Block addresses, slack, the bits inside relocation fields, the order of the
// relocations, inlined calls and reported metrics play no part. docs/formats.md gives the form that is compared.
#pragma once

#include "jitiface/context/context.h"

// DIFF_OUTCOME is that only one side made code; the caller sets it.
enum diff_reason {
#define X(part, name) DIFF_##part = 1 << OUTPUT_##part,
    OUTPUT_PARTS(X)
#undef X
};

// A set of `enum diff_reason`; 0 where the outputs are equal.
unsigned outputs_compare(const struct output *base, const struct output *diff, struct arena *arena);

// Equal for two outputs exactly when `outputs_compare` gives 0.
struct hash output_digest(const struct output *output, struct arena *arena);

// The notifications of some parts (a set of `enum diff_reason`) as they are compared: in each part those whose order
// counts, and then the others, sorted and each once.
struct notifications {
    const struct notification **items;
    size_t count;
};
struct notifications notifications_of(const struct output *output, unsigned parts, struct arena *arena);

// Whether the recorded digest covers all that the verdict compares, so that it can stand in for a compile.
static inline bool context_digest_is_current(const struct context *context)
{
    return context->process->interface->meaning.digest_version == DIGEST_VERSION;
}

struct recording_check {
    bool checked; // The recording can tell. An older digest cannot, of an output that holds its own addresses.
    bool differs;
    unsigned reasons; // Those that the recording shows; there may be none.
};

// Compares a compile with the context's recording, in all that the recorded digest covers. The summary has its digest.
struct recording_check check_against_recording(const struct context *context, const struct summary *summary,
                                               const struct output *output, struct arena *arena);

// Appends the names, with spaces between them.
void diff_reasons_text(struct buffer *out, unsigned reasons);
