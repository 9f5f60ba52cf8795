// A method body together with what only the runtime knows of it: the signatures behind its tokens.
#pragma once

#include "jitiface/il/body.h"
#include "support/error.h"

struct il_effect {
    uint32_t pops;       // With `this` and the pointer of a `calli`, but without the `this` of a `newobj`.
    enum il_type result; // IL_VOID where nothing is pushed.
};

struct il_method {
    struct il_body body;
    enum il_type returns;
    uint32_t osr_entry; // A second place where the method starts, or 0.

    // For call, callvirt, calli and newobj, whose operand is the token. False means that the effect is not known.
    bool (*call_effect)(void *context, const struct il_instruction *call, struct il_effect *effect);
    // The type of an argument (`this` is 0), a local, a field token or a type token, as `source` says: IL_OF_ARGUMENT,
    // IL_OF_LOCAL, IL_OF_FIELD or IL_OF_TYPE_TOKEN. IL_OTHER is always a safe answer, at the price of fewer cuts.
    enum il_type (*type_of)(void *context, enum il_type source, uint32_t index_or_token);
    void *context;
};

// Checks what RyuJIT demands of a body's shape: decoding, branch targets, prefixes, stack depths and EH regions. It
// does not check types, nor depths that a call of unknown effect hides.
bool il_check(const struct il_method *method, struct error *error);
