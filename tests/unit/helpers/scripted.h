// Contexts made by hand, for the .NET 10 interface.
#pragma once

#include "jitiface/context/context.h"

struct script {
    struct arena arena;
    struct process process;
    VECTOR(const struct entry *) entries;
};

// Starts with the request for an empty method.
void script_open(struct script *script);
void script_close(struct script *script);

// Adds the entry of a call that has returned. Word 0 of the frame is its result.
void script_add(struct script *script, const char *query, uint64_t *frame);
struct context script_context(const struct script *script);
