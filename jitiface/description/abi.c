// Parses an ABI description, and checks that every field lies inside its struct.
#include "jitiface/description/abi.h"

#include <ctype.h>

enum {
    MAX_STRUCT_BYTES = 1 << 16,
    MAX_STRUCTS = 1000,
    MAX_FIELDS = 1000,
};

#define LAST(vector) (&(vector).items[(vector).count - 1])

static const struct value_type value_types[] = {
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
    for (size_t i = 0; i < COUNT_OF(value_types); i++)
        if (value_types[i].name[0] == name[0] && strcmp(value_types[i].name, name) == 0)
            return &value_types[i];
    return NULL;
}

const struct abi_class *abi_class(const struct abi *abi, const char *name)
{
    return vector_find(item, &abi->classes, strcmp(item->name, name) == 0);
}

const struct abi_method *abi_method(const struct abi_class *owner, const char *name)
{
    return owner ? vector_find(item, &owner->methods, strcmp(item->name, name) == 0) : NULL;
}

const struct abi_struct *abi_struct(const struct abi *abi, const char *name)
{
    return vector_find(item, &abi->structs, strcmp(item->name, name) == 0);
}

const struct abi_field *abi_field(const struct abi_struct *owner, const char *name)
{
    return owner ? vector_find(item, &owner->fields, strcmp(item->name, name) == 0) : NULL;
}

const struct abi_constant *abi_constant(const struct abi *abi, const char *group, const char *name)
{
    return vector_find(item, &abi->constants,
                       strcmp(item->name, name) == 0 && (!group || strcmp(item->group, group) == 0));
}

const char *abi_constant_name(const struct abi *abi, const char *group, uint64_t value)
{
    vector_each (constant, &abi->constants)
        if (constant->value == value && strcmp(constant->group, group) == 0)
            return constant->name;
    return NULL;
}

uint32_t abi_type_size(const struct abi *abi, struct abi_type type)
{
    if (type.pointers)
        return sizeof(void *);
    const struct value_type *value = value_type(type.name);
    if (value)
        return value->width;
    const struct abi_struct *layout = abi_struct(abi, type.name);
    return layout ? layout->size : 0;
}

static struct abi_type parse_type(struct scanner *scanner)
{
    struct abi_type type = {.name = scan_word(scanner, "a type")};
    while (scan_accept(scanner, "*"))
        type.pointers++;
    if (scan_accept(scanner, "[")) {
        type.length = (unsigned)scan_number(scanner, MAX_STRUCT_BYTES);
        scan_expect(scanner, "]");
    }
    return type;
}

// An argument must fit a register, or no call could be passed on.
static struct abi_type parse_argument_type(struct scanner *scanner, bool may_be_void)
{
    struct abi_type type = parse_type(scanner);
    bool is_void = may_be_void && strcmp(type.name, "void") == 0;
    if (type.length || !(type.pointers || is_void || value_type(type.name)))
        scan_fail(scanner, "%s is passed by value, but only scalars, handles and pointers can be", type.name);
    return type;
}

static void parse_method(struct abi *abi, struct scanner *scanner, UNUSED const char *class_name)
{
    struct abi_method method = {.name = scan_word(scanner, "a method's name"), .result = {.name = "void"}};
    scan_expect(scanner, "(");
    if (!scan_accept(scanner, ")")) {
        do
            arena_push(scanner->arena, &method.parameters, parse_argument_type(scanner, false));
        while (scan_accept(scanner, ","));
        scan_expect(scanner, ")");
    }
    if (scan_accept(scanner, "->"))
        method.result = parse_argument_type(scanner, true);
    if (method.parameters.count > MAX_PARAMETERS || LAST(abi->classes)->methods.count == MAX_SLOTS)
        scan_fail(scanner, "the limits are %d parameters and %d methods", MAX_PARAMETERS, MAX_SLOTS);
    arena_push(scanner->arena, &LAST(abi->classes)->methods, method);
}

static void parse_field(struct abi *abi, struct scanner *scanner, UNUSED const char *struct_name)
{
    struct abi_field field = {.offset = (uint32_t)scan_number(scanner, MAX_STRUCT_BYTES)};
    field.type = parse_type(scanner);
    field.name = scan_word(scanner, "a field's name");
    if (abi->structs.count > MAX_STRUCTS || LAST(abi->structs)->fields.count == MAX_FIELDS)
        scan_fail(scanner, "the limits are %d structs and %d fields in each", MAX_STRUCTS, MAX_FIELDS);
    // Keep them in the order of their offsets, which plans rely on.
    struct abi_struct *owner = LAST(abi->structs);
    arena_push(scanner->arena, &owner->fields, field);
    for (struct abi_field *at = LAST(owner->fields); at > owner->fields.items && at[-1].offset > field.offset; at--) {
        at[0] = at[-1];
        at[-1] = field;
    }
}

static void parse_constant(struct abi *abi, struct scanner *scanner, const char *group)
{
    struct abi_constant constant = {.group = group, .value = scan_number(scanner, UINT64_MAX)};
    constant.name = scan_word(scanner, "a constant's name");
    arena_push(scanner->arena, &abi->constants, constant);
}

static void parse_instruction_set(struct abi *abi, struct scanner *scanner, const char *architecture)
{
    struct abi_instruction_set set = {.architecture = architecture_named(architecture)};
    set.bit = (unsigned)scan_number(scanner, 64 * INSTRUCTION_SET_WORDS - 1);
    set.name = scan_word(scanner, "an instruction set's name");
    while (!scan_at_end(scanner))
        arena_push(scanner->arena, &set.dependents, scan_word(scanner, "an instruction set's name"));
    arena_push(scanner->arena, &abi->instruction_sets, set);
}

static const char *parse_guid(struct scanner *scanner)
{
    char *guid = arena_string(scanner->arena, scan_word(scanner, "a GUID"));
    bool valid = strlen(guid) == GUID_TEXT_SIZE - 1;
    for (size_t i = 0; guid[i]; i++) {
        valid &= i == 8 || i == 13 || i == 18 || i == 23 ? guid[i] == '-' : isxdigit((unsigned char)guid[i]) != 0;
        guid[i] = (char)tolower((unsigned char)guid[i]);
    }
    if (!valid)
        scan_fail(scanner, "\"%.40s\" is not a GUID", guid);
    return guid;
}

// The indented lines after a heading.
struct section {
    void (*parse_line)(struct abi *abi, struct scanner *scanner, const char *section_name); // NULL where it has none.
    const char *name;
};

static struct section parse_heading(struct abi *abi, struct scanner *scanner)
{
    struct section section = {0};
    if (scan_accept(scanner, "interface")) {
        section = (struct section){parse_method, scan_word(scanner, "a name")};
        arena_push(scanner->arena, &abi->classes, (struct abi_class){.name = section.name});
    } else if (scan_accept(scanner, "struct")) {
        section = (struct section){parse_field, scan_word(scanner, "a name")};
        arena_push(scanner->arena, &abi->structs,
                   (struct abi_struct){.name = section.name, .size = (uint32_t)scan_number(scanner, MAX_STRUCT_BYTES)});
    } else if (scan_accept(scanner, "enum")) {
        section = (struct section){parse_constant, scan_word(scanner, "a name")};
    } else if (scan_accept(scanner, "isa")) {
        section = (struct section){parse_instruction_set, scan_word(scanner, "a name")};
    } else if (scan_accept(scanner, "guid")) {
        abi->guid = parse_guid(scanner);
    } else if (scan_accept(scanner, "name")) {
        abi->name = scan_rest(scanner);
    } else {
        scan_fail(scanner, "expected guid, name, interface, struct, enum or isa at \"%.40s\"", scanner->at);
    }
    return section;
}

static bool check_fields(const struct abi *abi, struct error *error)
{
    vector_each (layout, &abi->structs) {
        vector_each (field, &layout->fields) {
            uint64_t size = (uint64_t)abi_type_size(abi, field->type) * MAX(field->type.length, 1);
            // A field at the very end is a flexible array, which has no size of its own.
            if (field->offset != layout->size && field->offset + size > layout->size)
                return fail(error, "%s.%s lies outside its struct of %u bytes", layout->name, field->name,
                            layout->size);
        }
    }
    return true;
}

bool abi_parse(struct abi *abi, struct scanner *scanner)
{
    *abi = (struct abi){.name = "an unnamed release"};
    struct section section = {0};
    while (scan_line(scanner) && (scanner->indented || !scan_accept(scanner, "meaning"))) {
        if (scanner->indented && section.parse_line)
            section.parse_line(abi, scanner, section.name);
        else
            section = parse_heading(abi, scanner);
    }
    if (scanner->failed)
        return false;
    return abi->guid ? check_fields(abi, scanner->error) : fail(scanner->error, "there is no guid line");
}
