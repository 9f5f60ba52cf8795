// The types that fit one word, and what a value of each stands for.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum __attribute__((packed)) value_kind {
    VALUE_UNSIGNED,
    VALUE_SIGNED,
    VALUE_FLAGS,
    VALUE_FLOAT,
    VALUE_TEXT,
    VALUE_TOKEN,
    VALUE_HELPER, // A CorInfoHelpFunc.

    // From here on, the runtime chose the number, and another run would choose another.
    VALUE_CLASS,
    VALUE_METHOD,
    VALUE_FIELD,
    VALUE_MODULE,
    VALUE_OBJECT,
    VALUE_CONTEXT, // A method, or a class with bit 0 set. 1 alone is the method being compiled.
    VALUE_CURSOR,  // A place in a signature.
    VALUE_HANDLE,  // Any other handle that stays out of the code.
    VALUE_ADDRESS, // Something that the code can refer to.
};

struct value_type {
    const char *name;
    uint8_t width;
    enum value_kind kind;
};

// NULL for any other name.
const struct value_type *value_type(const char *name);

static inline bool value_is_handle(enum value_kind kind)
{
    return kind >= VALUE_CLASS;
}
