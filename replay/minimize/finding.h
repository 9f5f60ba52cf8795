// What a trial showed. The first finding is the goal, which every smaller repro must show again.
#pragma once

#include "jitiface/output.h"
#include "jitiface/side.h"
#include "support/buffer.h"
#include "support/hash.h"

// The edits of a diff: its runs of changed instructions, by their signatures.
struct edit {
    struct hash signature;
    const char *text; // Lines that begin with - and +.
};

struct edits {
    struct edit *items;
    size_t count, capacity;
};

// Where some edit adds, removes or replaces an instruction, those that only change registers, numbers or padding are
// left out, since they are its side effects. A diff that changes no instruction is one edit, which stands for its
// reasons. `names` is a `struct context_names`.
bool edits_between(const struct output *base, const struct output *diff,
                   const char *(*name_of)(void *names, uint64_t value), void *names, struct arena *arena,
                   struct edits *edits, struct error *error);

bool edits_hold(const struct edits *edits, struct hash signature);

enum finding_kind {
    FINDING_NONE,
    FINDING_FAILURE,
    FINDING_HANG,
    FINDING_OUT_OF_MEMORY,
    FINDING_DIFF,
    FINDING_NONDETERMINISM,
    FINDING_ACCEPTED, // By the command of -test.
};

struct finding {
    enum finding_kind kind;
    enum side_index side; // That failed or hung.
    bool other_side_compiles;
    const char *text; // A failure's signature; or else what happened, for people.
    struct edits edits;
};

// Whether one side's compile went wrong, in any way.
static inline bool finding_is_failure(const struct finding *finding)
{
    return finding->kind == FINDING_FAILURE || finding->kind == FINDING_HANG || finding->kind == FINDING_OUT_OF_MEMORY;
}

// Any finding meets a goal of FINDING_NONE.
bool finding_meets(const struct finding *finding, const struct finding *goal);

// Between processes of one run.
void finding_write(const struct finding *finding, struct buffer *out);
struct finding finding_read(struct reader *reader, struct arena *arena);
