// The IL of a method in a context, with what the context's answers say of its tokens and variables.
#pragma once

#include "jitiface/context/names.h"
#include "replay/minimize/il/reduce.h"
#include "replay/minimize/repro.h"

// All zeroes is ready for `methods_load`, which can be called again and again.
struct methods {
    struct context_names names;
    struct map infos;  // By method, the entry that holds its IL.
    struct map tokens; // By module and token, a `struct token_facts`.
    struct arena arena;
};

// The context must last as long as the methods are used.
void methods_load(struct methods *methods, const struct context *context);
void methods_free(struct methods *methods);

// False where the context lacks its IL or one of its EH clauses. The result lasts until the next load.
bool methods_find(struct methods *methods, uint64_t method, struct il_method *found);
// Of one that `methods_find` gave.
void method_print(struct buffer *out, const struct il_method *method);

// The bytes of the method's IL that are not nops.
uint32_t method_size(const struct context *context, uint64_t method);
// The body must be as long as the one that it replaces, and have no more clauses.
void method_replace(struct repro *repro, uint64_t method, const struct il_body *body, struct arena *arena);
