// Names for a context's method and for the addresses in its code, in the form that the JIT prints.
//
// Names come from queries. The recorder asks the runtime, which puts the answers in the context; later, the same
// code asks the context.
#pragma once

#include "jitiface/context/answers.h"
#include "support/map.h"

struct namer {
    const struct interface *interface;
    // Makes the call. Returns false where there is no answer.
    bool (*ask)(struct namer *self, const struct query *query, uint64_t *frame);
};

// The type arguments of the method in a CORINFO_SIG_INFO.
struct instantiation {
    const uint64_t *items;
    size_t count;
};
struct instantiation method_instantiation(const struct interface *interface, const void *signature);

// Appends `Class[T]:Method`, and with `whole` also `[U](arguments):result:this`. Returns false where some answer is
// lacking, and then leaves `out` as it was.
bool name_method(struct namer *namer, uint64_t method, bool whole, struct buffer *out);

// Calls `found` with each address in the entry's answer, and the name of what it stands for. `text` is scratch space.
// With no `found`, this only asks the queries.
void name_addresses(struct namer *namer, const struct entry *entry, struct buffer *text,
                    void (*found)(void *state, uint64_t address, const char *name), void *state);

// The names that one context holds. All zeroes is ready for `context_names_load`, which can be called again and again.
struct context_names {
    struct namer namer;
    const struct context *context;
    struct answers answers;
    struct buffer key, text;
    struct arena arena;
    struct map addresses; // Filled in at the first use.
    bool has_addresses;
};

// The strings that these return last until the next load.
void context_names_load(struct context_names *names, const struct context *context);
// With its signature, if the context has the answers for that. Never NULL.
const char *context_names_method(struct context_names *names, uint64_t method);
// `names` is a `struct context_names`. NULL for a value that has no name.
const char *context_names_address(void *names, uint64_t address);
void context_names_free(struct context_names *names);
