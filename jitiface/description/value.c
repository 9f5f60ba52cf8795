// The table of one-word types.
#include "jitiface/description/value.h"

#include "support/memory.h"

static const struct value_type types[] = {
    {"u32", 4, VALUE_UNSIGNED},    {"class", 8, VALUE_CLASS},   {"method", 8, VALUE_METHOD},
    {"bool", 1, VALUE_UNSIGNED},   {"u64", 8, VALUE_UNSIGNED},  {"u16", 2, VALUE_UNSIGNED},
    {"u8", 1, VALUE_UNSIGNED},     {"i8", 1, VALUE_SIGNED},     {"i16", 2, VALUE_SIGNED},
    {"i32", 4, VALUE_SIGNED},      {"i64", 8, VALUE_SIGNED},    {"f32", 4, VALUE_FLOAT},
    {"f64", 8, VALUE_FLOAT},       {"char", 1, VALUE_TEXT},     {"char16", 2, VALUE_TEXT},
    {"flags", 4, VALUE_FLAGS},     {"token", 4, VALUE_TOKEN},   {"helper", 4, VALUE_HELPER},
    {"field", 8, VALUE_FIELD},     {"module", 8, VALUE_MODULE}, {"object", 8, VALUE_OBJECT},
    {"context", 8, VALUE_CONTEXT}, {"cursor", 8, VALUE_CURSOR}, {"handle", 8, VALUE_HANDLE},
    {"address", 8, VALUE_ADDRESS},
};

const struct value_type *value_type(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].name[0] == name[0] && strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}
