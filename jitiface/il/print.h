// A method body as text.
#pragma once

#include "jitiface/il/body.h"
#include "support/buffer.h"

struct il_names {
    // Appends the token's name, or appends nothing to have it printed as a number.
    void (*append)(void *context, uint32_t token, struct buffer *out);
    void *context;
};

// A line for each instruction or run of nops, with EH regions in braces. Bad IL is printed too. `names` may be NULL.
void il_print(struct buffer *out, const struct il_body *body, const struct il_names *names);
