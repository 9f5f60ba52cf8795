// Random contexts that fit a description, for property tests. They mean nothing to a JIT.
#pragma once

#include "jitiface/context/context.h"

// Later contexts repeat entries and handles of earlier ones, as real ones do. Set `state`, and zero the rest.
struct context_maker {
    uint64_t state;
    VECTOR(const struct entry *) entries;
    struct arena arena;
};

// The process of the first built-in description, with this pid and an identity to match. Free its interface.
struct process random_process(uint32_t pid);

const struct entry *random_entry(struct context_maker *maker, const struct interface *interface,
                                 const struct query *query);
struct context random_context(struct context_maker *maker, const struct process *process);

// Fails the test unless they agree in all but their processes.
void assert_same_context(const struct context *a, const struct context *b);
