// Writes classes and structs. Spelling a type notes the structs and enums that it uses, so describing the interfaces
// finds all that they reach.
#include "jitiface/derive/internal.h"

#include <inttypes.h>

struct named_struct {
    const char *name;
    Dwarf_Die die;
};

struct writer {
    struct arena *arena;
    struct layout *layout;
    struct buffer out;
    VECTOR(struct named_struct) structs;
    const char *owner, *member; // What is being described.
    struct error *error;
    bool failed;
};

static const char *const interfaces[] = {"ICorJitInfo", "ICorJitCompiler", "ICorJitHost"};

// How a pointer to each of these is spelled.
static const struct {
    const char *pointee, *spelling;
} special_pointers[] = {
    {"CORINFO_CLASS_STRUCT_", "class"},
    {"CORINFO_METHOD_STRUCT_", "method"},
    {"CORINFO_FIELD_STRUCT_", "field"},
    {"CORINFO_MODULE_STRUCT_", "module"},
    {"CORINFO_OBJECT_STRUCT_", "object"},
    {"CORINFO_CONTEXT_STRUCT_", "context"},
    {"CORINFO_ARG_LIST_STRUCT_", "cursor"},
    {"CORINFO_VarArgInfo", "handle"}, // Its definition is for generated code, and the JIT never looks inside.
    {"GUID", "void*"},
    {"__va_list_tag", "void*"},
    {"typedef __va_list_tag __va_list_tag", "void*"},
};

// Keeps the first complaint, and gives a spelling to go on with.
static const char *refuse(struct writer *writer, const char *why)
{
    if (!writer->failed)
        fail(writer->error, "cannot describe %s::%s: %s", writer->owner, writer->member, why);
    writer->failed = true;
    return "void";
}

static unsigned size_of(Dwarf_Die *type)
{
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 ? (unsigned)size : 0;
}

static bool has_virtual_methods(Dwarf_Die *record)
{
    return dwarf_hasattr(record, DW_AT_containing_type);
}

static const char *spell_integer(struct writer *writer, char sign, unsigned bytes)
{
    return arena_printf(writer->arena, "%c%u", sign, 8 * bytes);
}

static const char *spell_scalar(struct writer *writer, Dwarf_Die *type)
{
    if (strcmp(die_name(type), "char") == 0)
        return "char";
    if (strcmp(die_name(type), "char16_t") == 0)
        return "char16";
    if (size_of(type) > sizeof(uint64_t))
        return refuse(writer, "it has a scalar of more than 64 bits");
    switch (die_number(type, DW_AT_encoding)) {
    case DW_ATE_boolean:
        return "bool";
    case DW_ATE_float:
        return spell_integer(writer, 'f', size_of(type));
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return spell_integer(writer, 'i', size_of(type));
    default:
        return spell_integer(writer, 'u', size_of(type));
    }
}

static const char *spell_enum(struct writer *writer, Dwarf_Die *type)
{
    if (*die_name(type) && !word_list_has(&writer->layout->enums, die_name(type)))
        arena_push(writer->arena, &writer->layout->enums, die_name(type));
    return spell_integer(writer, 'u', size_of(type));
}

// A struct without a name takes that of its first use.
static const char *spell_struct(struct writer *writer, Dwarf_Die *type)
{
    const char *name = die_name(type);
    if (strcmp(name, "CORINFO_InstructionSetFlags") == 0)
        return arena_printf(writer->arena, "u64[%u]", size_of(type) / 8);
    if (!*name)
        name = arena_printf(writer->arena, "%s_%s", writer->owner, writer->member);
    vector_each (known, &writer->structs) {
        if (known->die.addr == type->addr)
            return known->name;
        if (strcmp(known->name, name) == 0)
            return refuse(writer, arena_printf(writer->arena, "two different structs are named %s", name));
    }
    arena_push(writer->arena, &writer->structs, (struct named_struct){name, *type});
    return name;
}

static const char *spell(struct writer *writer, Dwarf_Die *type);

static const char *spell_pointer(struct writer *writer, Dwarf_Die *pointer)
{
    Dwarf_Die pointee;
    if (!die_type(pointer, &pointee) || dwarf_tag(&pointee) == DW_TAG_subroutine_type ||
        dwarf_tag(&pointee) == DW_TAG_array_type || has_virtual_methods(&pointee))
        return "void*";
    for (size_t i = 0; i < COUNT_OF(special_pointers); i++)
        if (strcmp(die_name(&pointee), special_pointers[i].pointee) == 0)
            return special_pointers[i].spelling;
    if (die_is_record(&pointee) && dwarf_hasattr(&pointee, DW_AT_declaration))
        return "handle";
    const char *spelling = spell(writer, &pointee);
    return strchr(spelling, '[') ? "void*" : arena_printf(writer->arena, "%s*", spelling);
}

// Several dimensions become one. A flexible array has a length of 0.
static const char *spell_array(struct writer *writer, Dwarf_Die *array)
{
    Dwarf_Die element = *array;
    while (dwarf_tag(&element) == DW_TAG_array_type && die_type(&element, &element))
        continue;
    const char *spelling = spell(writer, &element);
    if (strchr(spelling, '['))
        return arena_printf(writer->arena, "u8[%u]", size_of(array));
    unsigned element_size = size_of(&element);
    return arena_printf(writer->arena, "%s[%u]", spelling, element_size ? size_of(array) / element_size : 0);
}

static const char *spell(struct writer *writer, Dwarf_Die *type)
{
    switch (dwarf_tag(type)) {
    case DW_TAG_base_type:
        return spell_scalar(writer, type);
    case DW_TAG_enumeration_type:
        return spell_enum(writer, type);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return spell_pointer(writer, type);
    case DW_TAG_array_type:
        return spell_array(writer, type);
    default:
        return die_is_record(type) ? spell_struct(writer, type) : refuse(writer, "a description has no such type");
    }
}

// Such a struct is passed by a hidden pointer, even where the source passes it by value.
static bool has_copy_constructor(Dwarf_Die *record)
{
    die_each (method, record, DW_TAG_subprogram) {
        if (strcmp(die_name(&method), die_name(record)) != 0 || dwarf_hasattr(&method, DW_AT_artificial) ||
            die_number(&method, DW_AT_defaulted))
            continue;
        die_each (parameter, &method, DW_TAG_formal_parameter) {
            Dwarf_Die type;
            if (die_type(&parameter, &type) && dwarf_tag(&type) == DW_TAG_reference_type && die_type(&type, &type) &&
                type.addr == record->addr)
                return true;
        }
    }
    return false;
}

static void write_method(struct writer *writer, Dwarf_Die *method)
{
    writer->member = die_name(method);
    buffer_printf(&writer->out, "  %s(", writer->member);
    const char *separator = "";
    Dwarf_Die type;
    die_each (parameter, method, DW_TAG_formal_parameter) {
        if (dwarf_hasattr(&parameter, DW_AT_artificial) || !die_type(&parameter, &type))
            continue;
        buffer_printf(&writer->out, "%s%s%s", separator, spell(writer, &type), has_copy_constructor(&type) ? "*" : "");
        separator = ", ";
    }
    die_each (ellipsis, method, DW_TAG_unspecified_parameters)
        refuse(writer, "it takes a variable number of arguments");
    buffer_byte(&writer->out, ')');
    if (die_type(method, &type))
        buffer_printf(&writer->out, " -> %s", spell(writer, &type));
    buffer_byte(&writer->out, '\n');
}

// UINT64_MAX where the compiler does not say.
static uint64_t slot_of(Dwarf_Die *method)
{
    Dwarf_Attribute found;
    Dwarf_Op *steps;
    size_t count;
    bool known = dwarf_getlocation(dwarf_attr(method, DW_AT_vtable_elem_location, &found), &steps, &count) == 0 &&
                 count == 1 && steps[0].atom == DW_OP_constu;
    return known ? steps[0].number : UINT64_MAX;
}

// Writes the methods of the base class and then its own, and gives the number of slots so far.
static uint64_t write_methods(struct writer *writer, Dwarf_Die *interface)
{
    uint64_t slots = 0;
    Dwarf_Die base;
    die_each (inheritance, interface, DW_TAG_inheritance) {
        if (!die_type(&inheritance, &base) || !has_virtual_methods(&base))
            continue;
        writer->member = die_name(&base);
        if (slots || die_number(&inheritance, DW_AT_virtuality))
            refuse(writer, "a second or virtual base class needs a vtable of its own");
        slots = write_methods(writer, &base);
    }
    die_each (method, interface, DW_TAG_subprogram) {
        writer->member = die_name(&method);
        if (!die_number(&method, DW_AT_virtuality))
            continue;
        if (starts_with(writer->member, "~") || slot_of(&method) > slots) {
            refuse(writer, "it does not take exactly the next slot");
        } else if (slot_of(&method) == slots) { // An earlier slot means that it overrides.
            write_method(writer, &method);
            slots++;
        }
    }
    return slots;
}

// The bytes that hold it, which a bit field that is not whole bytes shares with its neighbours.
static void write_bit_field(struct writer *writer, Dwarf_Die *member, uint64_t base)
{
    uint64_t bits = die_number(member, DW_AT_bit_size), first = die_number(member, DW_AT_data_bit_offset);
    if (dwarf_hasattr(member, DW_AT_bit_offset)) // The older form counts from the top of the storage unit.
        first = 8 * (die_number(member, DW_AT_data_member_location) + die_number(member, DW_AT_byte_size)) -
                die_number(member, DW_AT_bit_offset) - bits;
    unsigned bytes = (unsigned)((first % 8 + bits + 7) / 8);
    const char *type =
        bytes & (bytes - 1) ? arena_printf(writer->arena, "u8[%u]", bytes) : spell_integer(writer, 'u', bytes);
    buffer_printf(&writer->out, "  %" PRIu64 " %s %s\n", base + first / 8, type, writer->member);
}

// The arms of VarLoc's union are all made of 32-bit words, and only vlType tells which of them are in use.
static void write_variable_location(struct writer *writer, Dwarf_Die *arms, uint64_t offset)
{
    unsigned size = 0;
    Dwarf_Die type;
    die_each (arm, arms, DW_TAG_member)
        if (die_type(&arm, &type))
            size = MAX(size, size_of(&type));
    buffer_printf(&writer->out, "  %" PRIu64 " u32[%u] location\n", offset, size / 4);
}

// The fields of base classes and anonymous members are written as the struct's own.
static void write_fields(struct writer *writer, Dwarf_Die *record, uint64_t base)
{
    Dwarf_Die type;
    die_each (inheritance, record, DW_TAG_inheritance)
        if (die_type(&inheritance, &type))
            write_fields(writer, &type, base + die_number(&inheritance, DW_AT_data_member_location));
    die_each (member, record, DW_TAG_member) {
        if (dwarf_hasattr(&member, DW_AT_declaration) || !die_type(&member, &type))
            continue;
        uint64_t offset = base + die_number(&member, DW_AT_data_member_location);
        writer->member = die_name(&member);
        if (!*writer->member && strcmp(writer->owner, "VarLoc") == 0)
            write_variable_location(writer, &type, offset);
        else if (!*writer->member)
            write_fields(writer, &type, offset);
        else if (dwarf_hasattr(&member, DW_AT_bit_size))
            write_bit_field(writer, &member, base);
        else
            buffer_printf(&writer->out, "  %" PRIu64 " %s %s\n", offset, spell(writer, &type), writer->member);
    }
}

bool layout_describe(const struct debug_info *info, struct arena *arena, struct layout *layout, struct error *error)
{
    *layout = (struct layout){0};
    struct writer writer = {.arena = arena, .layout = layout, .error = error};
    for (size_t i = 0; i < COUNT_OF(interfaces) && !writer.failed; i++) {
        writer.owner = interfaces[i];
        buffer_printf(&writer.out, "\ninterface %s\n", writer.owner);
        Dwarf_Die *interface = debug_info_find(info, writer.owner);
        if (!interface || !write_methods(&writer, interface))
            writer.failed = writer.failed || !fail(error, "the compiler reports no methods of %s", writer.owner);
    }
    for (size_t i = 0; i < writer.structs.count; i++) {
        struct named_struct next = writer.structs.items[i];
        writer.owner = next.name;
        buffer_printf(&writer.out, "\nstruct %s %u\n", next.name, size_of(&next.die));
        write_fields(&writer, &next.die, 0);
    }
    layout->text = arena_take(arena, &writer.out);
    return !writer.failed;
}
