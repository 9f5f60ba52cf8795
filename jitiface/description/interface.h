// One release's JIT-EE interface, loaded from its description and ready to use.
#pragma once

#include "jitiface/description/known.h"
#include "jitiface/description/vtable.h"
#include "support/hash.h"

// The words of compileMethod's frame.
enum {
    COMPILE_RUNTIME = 1, // The ICorJitInfo.
    COMPILE_METHOD_INFO,
    COMPILE_FLAGS,
    COMPILE_ENTRY_POINT,
    COMPILE_NATIVE_SIZE,
};

struct interface {
    struct arena arena;
    const char *text; // The ABI and the meaning together: all that it takes to load it again.
    struct hash hash;
    struct abi abi;
    struct meaning meaning;
    struct meaning current_meaning; // The same, followed by the built-in meaning where the text has an older one.

    // One for each slot of ICorJitInfo, and then those that only the recorder asks.
    VECTOR(struct query) queries;
    const struct query *request;
    const struct query *marked_earlier; // NULL in a description that is older than it.
    struct vtable info_vtable, compiler_vtable;
    unsigned compile_slot, set_target_os_slot; // In ICorJitCompiler.

    struct known_queries known;
    struct known_fields fields;
    struct known_constants constants;
    unsigned features_off;
    VECTOR(struct missing_name {
        enum feature feature;
        const char *warning; // Names what is missing, and the feature.
    }) missing;

    // The tables of the meaning's `constant` lines.
    number_list location_words, pgo_item_sizes, pgo_item_alignments;
    // Numbers in these two structs that `fields` does not name.
    field_list other_variable_fields, other_inline_node_fields;
    bool has_call_offsets; // The JIT fills in the IL offset of each node of the inline tree.

    VECTOR(struct relocation_number {
        enum architecture architecture;
        uint32_t number;
        enum relocation_kind kind;
    }) relocation_numbers;
    uint32_t relocation_kind_mask;         // The bits of recordRelocation's argument.
    uint32_t machines[ARCHITECTURE_COUNT]; // As getExpectedTargetArchitecture answers.
    const char *type_names[64];            // By CorInfoType, as the JIT prints them.
};

// `text` is a whole description, such as `interface->text`.
struct interface *interface_load(const char *text, struct error *error);
void interface_free(struct interface *interface);

// Whether the description has all the names that these features need.
static inline bool interface_supports(const struct interface *interface, unsigned features)
{
    return !(interface->features_off & features);
}

// Prints a warning for each missing name that turns one of these features off. `source` is the description's file.
void interface_warn(const struct interface *interface, unsigned features, const char *source);

// `member` is KNOWN(name).
static inline const struct query *known_query(const struct interface *interface, size_t member)
{
    return *(const struct query *const *)((const char *)&interface->known + member);
}

// NULL where the release has no such method. For tests and tools; replay's own code uses `known`.
const struct query *interface_query(const struct interface *interface, const char *name);

enum architecture interface_architecture(const struct interface *interface, uint64_t machine);

// Whether a signature of this calling convention has a `this` that is not among its arguments.
static inline bool has_implicit_this(const struct interface *interface, uint64_t convention)
{
    return convention & interface->constants.CORINFO_CALLCONV_HASTHIS &&
           !(convention & interface->constants.CORINFO_CALLCONV_EXPLICITTHIS);
}

// A number of 1, 2, 4 or 8 bytes, or of none.
static inline uint64_t read_number(const void *memory, unsigned width)
{
    uint64_t wide;
    uint32_t narrow;
    if (width == sizeof wide) {
        memcpy(&wide, memory, sizeof wide);
        return wide;
    }
    if (width == sizeof narrow) {
        memcpy(&narrow, memory, sizeof narrow);
        return narrow;
    }
    const uint8_t *bytes = memory;
    return width == 2 ? bytes[0] | (uint64_t)bytes[1] << 8 : width == 1 ? bytes[0] : 0;
}

static inline void write_number(void *memory, uint64_t value, unsigned width)
{
    if (width == sizeof(uint64_t))
        memcpy(memory, &value, sizeof(uint64_t));
    else if (width == sizeof(uint32_t))
        memcpy(memory, &value, sizeof(uint32_t));
    else
        for (unsigned i = 0; i < width && i < sizeof value; i++)
            ((uint8_t *)memory)[i] = (uint8_t)(value >> 8 * i);
}

static inline uint64_t field_read(struct known_field field, const void *owner)
{
    return read_number((const uint8_t *)owner + field.offset, field.width);
}

static inline void field_write(struct known_field field, void *owner, uint64_t value)
{
    write_number((uint8_t *)owner + field.offset, value, field.width);
}
