// Gives tools the real outputs of a collection, compiled in this process by one JIT or two. The command line is
//
//     TOOL JOB STORE BASE_JIT [WORD...]
//
// where a word is diff=JIT, base:K=V, diff:K=V, both:K=V, rebase=BYTES, first=INDEX, last=INDEX or rounds=COUNT. The
// diff side is a copy of the base unless it is named. A job prints what it likes, and then comes each count that it
// kept, as "# NAME: VALUE".
#pragma once

#include "diff/debug/internal.h"
#include "diff/listing/listing.h"
#include "jitiface/context/names.h"

struct replayed {
    uint32_t index;
    struct output *outputs[2]; // Not relocated.
    uint64_t rounds;
    struct address_namer addresses;
    struct address_namer methods;
    const char *name;
    struct arena *arena;
    struct buffer *out; // Is printed after each context.
};

struct replay_job {
    const char *name;
    unsigned sides;
    // Sees each context of which every side made code.
    bool (*visit)(const struct replayed *replayed, struct error *error);
};

int run_replay_job(const struct replay_job *jobs, size_t job_count, int count, char **words);

void add_count(const char *name, uint64_t amount);
// CPU time, for counts whose names end in "nanoseconds".
uint64_t cpu_nanoseconds(void);
