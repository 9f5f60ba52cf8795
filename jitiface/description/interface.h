// One release's JIT-EE interface, loaded from its description and ready to use.
#pragma once

#include "jitiface/description/plan.h"
#include "jitiface/description/vtable.h"
#include "support/buffer.h"
#include "support/hash.h"

// The few methods, fields and constants that our own code refers to. A release may lack those marked optional.
// A stored description is loaded with these lists too, so a name that is added must be optional.
#define KNOWN_QUERIES(X) \
    X(getArgClass) \
    X(getArgNext) \
    X(getArgType) \
    X(getArrayRank) \
    X(getChildType) \
    X(getClassSize) \
    X(getEEInfo) \
    X(getExpectedTargetArchitecture) \
    X(getFieldClass) \
    X(getHeapClassSize) \
    X(getJitFlags) \
    X(getMethodClass) \
    X(getMethodSig) \
    X(getMethodVTableOffset) \
    X(getStringLiteral) \
    X(getTypeInstantiationArgument) \
    X(asCorInfoType) \
    X(allocPgoInstrumentationBySchema) \
    X(printClassName) \
    X(printFieldName) \
    X(printMethodName) \
    X(runWithErrorTrap) \
    X(setMethodAttribs)

// clang-format off
#define KNOWN_FIELDS(REQUIRED, OPTIONAL) \
    REQUIRED(CORINFO_METHOD_INFO, ftn) REQUIRED(CORINFO_METHOD_INFO, ILCode) REQUIRED(CORINFO_METHOD_INFO, ILCodeSize) \
    REQUIRED(CORINFO_METHOD_INFO, args) \
    REQUIRED(CORINFO_SIG_INFO, callConv) REQUIRED(CORINFO_SIG_INFO, retType) REQUIRED(CORINFO_SIG_INFO, retTypeClass) \
    REQUIRED(CORINFO_SIG_INFO, numArgs) REQUIRED(CORINFO_SIG_INFO, args) REQUIRED(CORINFO_SIG_INFO, sigInst) \
    REQUIRED(CORINFO_SIG_INST, methInstCount) REQUIRED(CORINFO_SIG_INST, methInst) \
    REQUIRED(CORINFO_CALL_INFO, hMethod) REQUIRED(CORINFO_CALL_INFO, methodFlags) \
    REQUIRED(CORINFO_EE_INFO, osType) REQUIRED(CORINFO_EE_INFO, osPageSize) \
    REQUIRED(CORJIT_FLAGS, corJitFlags) REQUIRED(CORJIT_FLAGS, instructionSetFlags) \
    REQUIRED(PgoInstrumentationSchema, Offset) REQUIRED(PgoInstrumentationSchema, InstrumentationKind) \
    REQUIRED(PgoInstrumentationSchema, Count) \
    REQUIRED(PatchpointInfo, m_numberOfLocals) \
    REQUIRED(CORINFO_EH_CLAUSE, Flags) REQUIRED(CORINFO_EH_CLAUSE, TryOffset) REQUIRED(CORINFO_EH_CLAUSE, TryLength) \
    REQUIRED(CORINFO_EH_CLAUSE, HandlerOffset) REQUIRED(CORINFO_EH_CLAUSE, HandlerLength) \
    REQUIRED(CORINFO_EH_CLAUSE, ClassToken) \
    REQUIRED(OffsetMapping, nativeOffset) REQUIRED(OffsetMapping, ilOffset) REQUIRED(OffsetMapping, source) \
    REQUIRED(NativeVarInfo, startOffset) REQUIRED(NativeVarInfo, endOffset) REQUIRED(NativeVarInfo, varNumber) \
    REQUIRED(NativeVarInfo, loc) REQUIRED(VarLoc, vlType) REQUIRED(VarLoc, location) \
    REQUIRED(InlineTreeNode, Method) REQUIRED(InlineTreeNode, ILOffset) REQUIRED(InlineTreeNode, Child) \
    REQUIRED(InlineTreeNode, Sibling) \
    REQUIRED(RichOffsetMapping, NativeOffset) REQUIRED(RichOffsetMapping, Inlinee) \
    REQUIRED(RichOffsetMapping, ILOffset) REQUIRED(RichOffsetMapping, Source) \
    OPTIONAL(CORINFO_CALL_INFO, contextHandle) OPTIONAL(CORINFO_METHOD_INFO, scope) \
    OPTIONAL(PatchpointInfo, m_offsetAndExposureData) \
    OPTIONAL(AllocMemArgs, hotCodeSize) OPTIONAL(AllocMemArgs, hotCodeBlock) OPTIONAL(AllocMemArgs, hotCodeBlockRW) \
    OPTIONAL(AllocMemArgs, coldCodeSize) OPTIONAL(AllocMemArgs, coldCodeBlock) OPTIONAL(AllocMemArgs, coldCodeBlockRW) \
    OPTIONAL(AllocMemArgs, roDataSize) OPTIONAL(AllocMemArgs, roDataBlock) OPTIONAL(AllocMemArgs, roDataBlockRW) \
    OPTIONAL(AllocMemArgs, chunks) OPTIONAL(AllocMemArgs, chunksCount) \
    OPTIONAL(AllocMemChunk, size) OPTIONAL(AllocMemChunk, flags) OPTIONAL(AllocMemChunk, block) \
    OPTIONAL(AllocMemChunk, blockRW)

#define KNOWN_CONSTANTS(REQUIRED, OPTIONAL) \
    REQUIRED(CORJIT_FLAG_DEBUG_CODE) REQUIRED(CORJIT_FLAG_MIN_OPT) REQUIRED(CORJIT_FLAG_OSR) \
    REQUIRED(CORJIT_FLAG_RELOC) REQUIRED(CORJIT_FLAG_TIER0) REQUIRED(CORJIT_FLAG_TIER1) \
    REQUIRED(CORINFO_FLG_STATIC) REQUIRED(CORINFO_FLG_DONT_INLINE) REQUIRED(CORINFO_FLG_BAD_INLINEE) \
    REQUIRED(CORINFO_FLG_SWITCHED_TO_MIN_OPT) REQUIRED(CORINFO_FLG_SWITCHED_TO_OPTIMIZED) \
    REQUIRED(CORINFO_TYPE_VOID) REQUIRED(CORINFO_TYPE_CLASS) REQUIRED(CORINFO_TYPE_VALUECLASS) \
    REQUIRED(CORJIT_SKIPPED) REQUIRED(INLINE_PASS) \
    OPTIONAL(INLINE_FAIL) OPTIONAL(INLINE_NEVER) OPTIONAL(CORJIT_ALLOCMEM_HOT_CODE) OPTIONAL(CORJIT_ALLOCMEM_COLD_CODE)
// clang-format on

struct known_field {
    uint32_t offset, width; // The width is 0 where the release has no such field.
    uint32_t owner_size;
};

typedef VECTOR(struct known_field) field_list;

struct interface {
    struct arena arena;
    const char *text; // The ABI and the meaning together: all that it takes to load it again.
    struct hash hash;
    struct abi abi;
    struct meaning meaning;
    struct meaning current_meaning; // The same; but for a description of an earlier release of replay, also ours.

    // One for each slot of ICorJitInfo, and then those that only the recorder asks.
    VECTOR(struct query) queries;
    const struct query *request;
    const struct query *can_inline;     // NULL where the release has none.
    const struct query *marked_earlier; // NULL in a description that is older than it.
    struct vtable info_vtable, compiler_vtable;
    unsigned compile_slot, set_target_os_slot; // In ICorJitCompiler.

    struct {
#define X(name) const struct query *name;
        KNOWN_QUERIES(X)
#undef X
    } known;
    struct {
#define X(owner, name) struct known_field owner##_##name;
        KNOWN_FIELDS(X, X)
#undef X
    } fields;
    struct {
#define X(name) uint64_t name;
        KNOWN_CONSTANTS(X, X)
#undef X
    } constants;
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

// NULL where the release has no such method.
const struct query *interface_query(const struct interface *interface, const char *name);

enum architecture interface_architecture(const struct interface *interface, uint64_t machine);

// A number of 1, 2, 4 or 8 bytes, or of none.
static inline uint64_t read_number(const void *memory, unsigned width)
{
    uint64_t wide;
    uint32_t narrow;
    if (width == sizeof wide)
        return memcpy(&wide, memory, sizeof wide), wide;
    if (width == sizeof narrow)
        return memcpy(&narrow, memory, sizeof narrow), narrow;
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
