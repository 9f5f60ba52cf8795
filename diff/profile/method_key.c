// Builds the key of a method from either spelling of its name:
//
// A perf map:  instance void [System.Private.CoreLib] System.Collections.Generic.List`1[System.Int32]::Add(!0)
// The JIT:     System.Collections.Generic.List`1[int]:Add(int):this
// A perf map gives parameters as they are declared, and no type arguments of the method, so keys hold neither.
#include "diff/profile/perf_map.h"

// Types that some release of the JIT prints alike share one name.
static const struct {
    const char *spelling, *name;
} primitives[] = {
    {"System.Boolean", "byte"},  {"System.Byte", "byte"},     {"System.SByte", "byte"},   {"bool", "byte"},
    {"ubyte", "byte"},           {"sbyte", "byte"},           {"System.Char", "ushort"},  {"char", "ushort"},
    {"System.Int16", "short"},   {"System.UInt16", "ushort"}, {"System.Int32", "int"},    {"System.UInt32", "uint"},
    {"System.Int64", "long"},    {"System.IntPtr", "long"},   {"nint", "long"},           {"System.UInt64", "ulong"},
    {"System.UIntPtr", "ulong"}, {"nuint", "ulong"},          {"System.Single", "float"}, {"System.Double", "double"},
};

static void append_type_name(struct buffer *key, const char *text, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (strlen(primitives[i].spelling) == length && same_bytes(primitives[i].spelling, text, length)) {
            buffer_text(key, primitives[i].name);
            return;
        }
    }
    buffer_append(key, text, length);
}

static void append_class(struct buffer *key, const char *text, const char *end, enum key_detail detail)
{
    while (text < end) {
        size_t length = MIN(strcspn(text, "[],"), (size_t)(end - text));
        append_type_name(key, text, length);
        text += length;
        if (detail == KEY_CLASS)
            break;
        if (text < end)
            buffer_byte(key, (uint8_t)*text++);
    }
    buffer_byte(key, ':');
}

// The bracket that the one at `close` closes, or NULL.
static const char *opening(const char *start, const char *close, char open)
{
    size_t depth = 0;
    for (const char *at = close + 1; at > start;) {
        at--;
        depth += *at == *close;
        if (*at == open && --depth == 0)
            return at;
    }
    return NULL;
}

static size_t count_parameters(const char *open, const char *close)
{
    size_t count = close > open + 1;
    ptrdiff_t depth = 0;
    for (const char *at = open + 1; at < close; at++) {
        depth += (*at == '(' || *at == '[' || *at == '<') - (*at == ')' || *at == ']' || *at == '>');
        count += *at == ',' && depth == 0;
    }
    return count;
}

// In a perf map the class follows the return type and "[Assembly] ".
static const char *skip_assembly(const char *name, const char *class_end)
{
    for (const char *at = class_end; at > name + 1; at--)
        if (at[-2] == ']' && at[-1] == ' ')
            return at;
    return name;
}

bool method_key(const char *name, enum key_detail detail, struct buffer *key)
{
    key->size = 0;
    const char *close = strrchr(name, ')');
    const char *open = close ? opening(name, close, '(') : NULL;
    const char *colon = open ? memchr(name, ':', (size_t)(open - name)) : NULL;
    if (!colon)
        return false;
    bool from_runtime = colon[1] == ':';
    const char *method = colon + 1 + from_runtime;
    const char *type_arguments = open[-1] == ']' ? opening(method, open - 1, '[') : NULL;
    if (detail != KEY_METHOD)
        append_class(key, from_runtime ? skip_assembly(name, colon) : name, colon, detail);
    buffer_append(key, method, (size_t)((type_arguments ? type_arguments : open) - method));
    buffer_printf(key, "/%zu", count_parameters(open, close));
    return true;
}

enum code_tier code_tier_named(const char *name)
{
    // The first part that the name contains decides.
    static const struct {
        const char *part;
        enum code_tier tier;
    } tiers[] = {
        {"OSR", TIER_OSR},
        {"MinOpt", TIER_UNOPTIMIZED},
        {"FullOpts", TIER_OPTIMIZED},
        {"Optimized", TIER_OPTIMIZED},
        {"Tier1", TIER_OPTIMIZED},
        {"Tier0", TIER_UNOPTIMIZED},
        {"QuickJitted", TIER_UNOPTIMIZED},
        {"InstrumentedTier", TIER_UNOPTIMIZED},
        {"PreJIT", TIER_PRECOMPILED},
        {"ReadyToRun", TIER_PRECOMPILED},
    };
    for (size_t i = 0; i < COUNT_OF(tiers); i++)
        if (strcasestr(name, tiers[i].part))
            return tiers[i].tier;
    return TIER_UNKNOWN;
}
