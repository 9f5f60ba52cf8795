// Turns each line of a description into a statement of a C++ program that compares it with the headers.
#include "tests/unit/helpers/abi_probe.h"

#include "jitiface/derive/internal.h"
#include "support/text.h"

// In the Itanium ABI, a pointer to a virtual method holds 1 plus its offset in the vtable. The checks run in a class
// derived from those that enclose structs, so that their plain names are in scope.
static const char opening[] =
    "static int slots, fields, structs, wrong;\n"
    "static void expect(long actual, long described, const char *what) {\n"
    "    if (actual != described) wrong++, printf(\"%s is %ld, not %ld\\n\", what, actual, described);\n"
    "}\n"
    "template <class Method> long slot_of(Method method) { long word; memcpy(&word, &method, 8); return word / 8; }\n"
    "template <class R, class C, class... P> long arity_of(R (C::*)(P...)) { return sizeof...(P); }\n"
    "template <class R, class C, class... P> long arity_of(R (C::*)(P...) const) { return sizeof...(P); }\n"
    "template <class Base> struct Longer : Base { virtual void next() = 0; };\n"
    "static long first_set(const char *bytes) { long i = 0; while (!bytes[i]) i++; return i; }\n"
    "#define SLOT(C, name, slot, arity) slots++; expect(slot_of(&C::name), slot, \"the slot of \" #name); \\\n"
    "    expect(arity_of(&C::name), arity, \"the parameter count of \" #name);\n"
    "#define END(C, count) expect(slot_of(&Longer<C>::next), count, \"the slot count of \" #C);\n"
    "#define SIZE(S, size) structs++; expect(sizeof(S), size, \"the size of \" #S);\n"
    "#define FIELD(S, name, offset) fields++; expect(offsetof(S, name), offset, \"the offset of \" #S \".\" #name);\n"
    "#define BITS(S, name, offset) { alignas(S) char bytes[sizeof(S)] = {}; S *s = (S *)bytes; fields++; \\\n"
    "    s->name = decltype(s->name)(-1); expect(first_set(bytes), offset, \"the offset of \" #S \".\" #name); }\n"
    "struct Scope : ICorJitInfo, ICorDebugInfo, CORINFO_EE_INFO { static void check() {\n";

static const char closing[] =
    "} };\n"
    "int main() {\n"
    "    Scope::check();\n"
    "    printf(\"%d slots, %d structs and %d fields checked: %d wrong\\n\", slots, structs, fields, wrong);\n"
    "}\n";

struct section {
    const char *kind, *name;
    unsigned lines;
};

static void check_method(struct buffer *source, const struct section *section, const char *line)
{
    unsigned arity = !strstr(line, "()");
    for (const char *comma = line; (comma = strchr(comma + 1, ','));)
        arity++;
    buffer_printf(source, "SLOT(%s, %.*s, %u, %u)\n", section->name, (int)strcspn(line, "("), line, section->lines,
                  arity);
}

static void check_field(struct buffer *source, const struct section *section, char *line)
{
    const char *offset = strsep(&line, " "), *type = strsep(&line, " "), *name = line;
    if (strcmp(section->name, "VarLoc") == 0 && name && strcmp(name, "location") == 0)
        name = "vlReg";
    // A struct without a name is described as OWNER_FIELD.
    if (name && starts_with(type, section->name) && type[strlen(section->name)] == '_' &&
        strcmp(type + strlen(section->name) + 1, name) == 0)
        buffer_printf(source, "using %s = decltype(%s::%s);\n", type, section->name, name);
    // These may be bit fields, which offsetof refuses.
    bool narrow = type && (strcmp(type, "u8") == 0 || strcmp(type, "u16") == 0);
    buffer_printf(source, "%s(%s, %s, %s)\n", narrow ? "BITS" : "FIELD", section->name, name ? name : "", offset);
}

static void start_section(struct buffer *source, struct section *section, char *heading)
{
    if (strcmp(section->kind, "interface") == 0)
        buffer_printf(source, "END(%s, %u)\n", section->name, section->lines);
    const char *kind = strsep(&heading, " "), *name = strsep(&heading, " ");
    *section = (struct section){kind, name ? name : "", 0};
    if (strcmp(kind, "struct") == 0 && heading)
        buffer_printf(source, "SIZE(%s, %s)\n", section->name, heading);
}

static void write_checks(struct buffer *source, char *abi_text)
{
    struct section section = {"", "", 0};
    struct lines lines = lines_of(abi_text);
    for (char *line; (line = lines_next(&lines));) {
        if (!starts_with(line, "  ")) {
            start_section(source, &section, line);
            continue;
        }
        if (strcmp(section.kind, "interface") == 0)
            check_method(source, &section, line + 2);
        else if (strcmp(section.kind, "struct") == 0)
            check_field(source, &section, line + 2);
        section.lines++;
    }
}

bool abi_agrees_with_headers(const char *abi_text, const char *checkout, struct buffer *report, struct error *error)
{
    struct probes probes;
    struct buffer source = {0};
    bool ok = probes_open(&probes, checkout, error);
    if (ok) {
        buffer_text(&source, opening);
        write_checks(&source, arena_printf(&probes.arena, "%s\nend", abi_text));
        buffer_text(&source, closing);
        const char *program = probe_build(&probes, "TARGET_AMD64", buffer_string(&source), error);
        ok = program && probe_run(&probes, program, NULL, report, error);
    }
    buffer_free(&source);
    probes_close(&probes);
    return ok && (ends_with(buffer_string(report), ": 0 wrong\n") ||
                  fail(error, "the description does not agree with the headers in %s", checkout));
}
