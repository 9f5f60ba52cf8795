// The half of a description that is derived from the headers: slot order, struct layouts and constants for one
// JIT-EE GUID. docs/interfaces.md gives the format.
#pragma once

#include "jitiface/description/scanner.h"
#include "jitiface/target.h"

enum {
    GUID_TEXT_SIZE = 37,
    MAX_PARAMETERS = 15,
    MAX_SLOTS = 1000,
    MAX_DESCRIPTION_BYTES = 1 << 20,
    INSTRUCTION_SET_WORDS = 4,
};

// What a value that fits one word stands for.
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

struct abi_type {
    const char *name;
    unsigned pointers; // How many stars follow the name.
    unsigned length;   // Of an array; 0 for anything else.
};

struct abi_method {
    const char *name;
    struct abi_type result;
    VECTOR(struct abi_type) parameters;
};

struct abi_class {
    const char *name;
    VECTOR(struct abi_method) methods;
};

struct abi_field {
    const char *name;
    uint32_t offset;
    struct abi_type type;
};

struct abi_struct {
    const char *name;
    uint32_t size;
    VECTOR(struct abi_field) fields;
};

struct abi_constant {
    const char *group, *name;
    uint64_t value;
};

struct abi_instruction_set {
    enum architecture architecture;
    unsigned bit;
    const char *name;
    word_list dependents;
};

struct abi {
    const char *guid, *name;
    VECTOR(struct abi_class) classes;
    VECTOR(struct abi_struct) structs;
    VECTOR(struct abi_constant) constants;
    VECTOR(struct abi_instruction_set) instruction_sets;
};

// Reads up to a line that says "meaning".
bool abi_parse(struct abi *abi, struct scanner *scanner);

// Each gives NULL for a name that is not there, or for a NULL owner.
const struct abi_class *abi_class(const struct abi *abi, const char *name);
const struct abi_method *abi_method(const struct abi_class *owner, const char *name);
const struct abi_struct *abi_struct(const struct abi *abi, const char *name);
const struct abi_field *abi_field(const struct abi_struct *owner, const char *name);
// A NULL group stands for any.
const struct abi_constant *abi_constant(const struct abi *abi, const char *group, const char *name);
const char *abi_constant_name(const struct abi *abi, const char *group, uint64_t value);

// Of one element, for an array. 0 for void and for a struct that is not described.
uint32_t abi_type_size(const struct abi *abi, struct abi_type type);
