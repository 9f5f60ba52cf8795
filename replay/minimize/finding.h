// What a trial showed. The first finding is the goal, which every smaller repro must show again.
#pragma once

#include "jitiface/side.h"
#include "replay/minimize/edits.h"
#include "support/buffer.h"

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
