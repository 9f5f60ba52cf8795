// The registry of every query, field and constant that replay's own code refers to, and of the features that need each.
//
// Stored descriptions are loaded against these lists too. So a name that a description lacks only turns its features
// off, and a name that is added here must not be REQUIRED.
#pragma once

#include "jitiface/description/plan.h"

// Each text completes "X is missing, which turns off ...".
#define FEATURES(X) \
    X(NAMES, "the names of methods") \
    X(SIGNATURES, "signatures in the names of methods") \
    X(HANDLE_NAMES, "some names in listings and dumps") \
    X(TIERS, "the detection of some tiers") \
    X(GC_LAYOUTS, "recording the contexts that ask for a GC layout") \
    X(PGO, "recording and synthesizing PGO data") \
    X(EXTRA_QUERIES, "recording some answers that only other JIT settings need") \
    X(MARKS, "replaying without inherited bad-inlinee marks") \
    X(BORROWING, "borrowing") \
    X(BORROWING_RULE, "borrowing of some answers") \
    X(SYNTHESIS, "synthesizing some answers") \
    X(VECTOR_WIDTH, "the check that Vector<T> fits the instruction sets") \
    X(RICH_DEBUG_INFO, "comparing part of the rich debug information") \
    X(HEAP_CHECKS, "the check that the JIT frees each array only once") \
    X(PHASES, "the detection of some phases in crash reports") \
    X(IL_DUMPS, "part of the IL in dumps") \
    X(MINIMIZING, "some of the minimizer's reductions")

enum feature_number {
#define X(name, text) FEATURE_NUMBER_##name,
    FEATURES(X)
#undef X
    FEATURE_COUNT
};

enum feature {
#define X(name, text) FOR_##name = 1 << FEATURE_NUMBER_##name,
    FEATURES(X)
#undef X
    // Groups that a verb warns of together.
    NAMING_FEATURES = FOR_NAMES | FOR_SIGNATURES | FOR_HANDLE_NAMES | FOR_TIERS,
    RECORDING_FEATURES = NAMING_FEATURES | FOR_GC_LAYOUTS | FOR_PGO | FOR_EXTRA_QUERIES | FOR_MARKS | FOR_BORROWING,
    REPLAYING_FEATURES =
        NAMING_FEATURES | FOR_PGO | FOR_MARKS | FOR_VECTOR_WIDTH | FOR_RICH_DEBUG_INFO | FOR_PHASES | FOR_HEAP_CHECKS,
    BORROWING_FEATURES = FOR_BORROWING | FOR_BORROWING_RULE | FOR_SYNTHESIS,
    REQUIRED = 1 << FEATURE_COUNT, // No compile can be recorded or replayed without it.
    SOME_RELEASES = 0,             // Supported releases differ in having it, so its absence is not reported.
};

// X(name, parameters, features). Where our code builds a query's frame or reads its key by position, its line of
// meaning must have just these parameters. With NULL, any will do.
#define KNOWN_QUERIES(X) \
    X(allocGCInfo, NULL, FOR_PHASES) \
    X(allocMem, NULL, FOR_PHASES) \
    X(allocPgoInstrumentationBySchema, "method schema count data", FOR_TIERS | FOR_PGO) \
    X(allocUnwindInfo, NULL, FOR_PHASES) \
    X(allocateArray, "size", FOR_HEAP_CHECKS) \
    X(asCorInfoType, "class", FOR_NAMES | FOR_MINIMIZING) \
    X(beginInlining, NULL, FOR_MARKS | FOR_PHASES | FOR_MINIMIZING) \
    X(canAccessClass, NULL, FOR_BORROWING) \
    X(canAllocateOnStack, NULL, FOR_PHASES) \
    X(canInline, "caller callee", FOR_MARKS | FOR_BORROWING_RULE | FOR_MINIMIZING) \
    X(embedGenericHandle, NULL, FOR_BORROWING_RULE) \
    X(findSig, NULL, FOR_MINIMIZING) \
    X(freeArray, "array", FOR_HEAP_CHECKS) \
    X(getArgClass, "sig argument", FOR_SIGNATURES) \
    X(getArgNext, "argument", FOR_SIGNATURES | FOR_MINIMIZING) \
    X(getArgType, "sig argument valueClass", FOR_SIGNATURES | FOR_MINIMIZING) \
    X(getArrayRank, "class", FOR_NAMES) \
    X(getAssemblyName, "assembly", SOME_RELEASES) \
    X(getBoundaries, NULL, FOR_PHASES) \
    X(getCallInfo, "token constraint caller flags result", FOR_BORROWING | FOR_MINIMIZING) \
    X(getChildType, "class child", FOR_NAMES) \
    X(getClassAssemblyName, "class", SOME_RELEASES) \
    X(getClassAttribs, "class", FOR_BORROWING | FOR_MINIMIZING) \
    X(getClassModule, "class", SOME_RELEASES) \
    X(getClassNameFromMetadata, "class namespace", FOR_HANDLE_NAMES | FOR_VECTOR_WIDTH) \
    X(getClassSize, "class", FOR_GC_LAYOUTS) \
    X(getEEInfo, NULL, REQUIRED) \
    X(getEHinfo, "method number clause", FOR_IL_DUMPS | FOR_MINIMIZING) \
    X(getExactClasses, NULL, FOR_BORROWING_RULE) \
    X(getExpectedTargetArchitecture, NULL, REQUIRED) \
    X(getFieldClass, "field", FOR_HANDLE_NAMES | FOR_BORROWING_RULE) \
    X(getFieldInfo, NULL, FOR_BORROWING | FOR_MINIMIZING) \
    X(getFunctionEntryPoint, "method entry access", FOR_BORROWING_RULE | FOR_SYNTHESIS | FOR_PHASES) \
    X(getHeapClassSize, "class", FOR_GC_LAYOUTS) \
    X(getHelperFtn, NULL, FOR_BORROWING_RULE | FOR_PHASES) \
    X(getIsClassInitedFlagAddress, NULL, FOR_PHASES) \
    X(getJitFlags, NULL, REQUIRED) \
    X(getMethodAttribs, "method", FOR_MARKS | FOR_BORROWING) \
    X(getMethodClass, "method", FOR_NAMES | FOR_EXTRA_QUERIES | FOR_BORROWING | FOR_MINIMIZING) \
    X(getMethodInfo, "method info context", FOR_MARKS | FOR_BORROWING | FOR_IL_DUMPS | FOR_MINIMIZING) \
    X(getMethodNameFromMetadata, NULL, FOR_HANDLE_NAMES) \
    X(getMethodSig, "method sig parent", FOR_SIGNATURES | FOR_EXTRA_QUERIES | FOR_BORROWING_RULE) \
    X(getMethodVTableOffset, "method chunk offset relative", FOR_HANDLE_NAMES) \
    X(getModuleAssembly, "module", SOME_RELEASES) \
    X(getOSRInfo, "ilOffset", FOR_MINIMIZING) \
    X(getPgoInstrumentationResults, NULL, FOR_BORROWING_RULE | FOR_MINIMIZING) \
    X(getRelocTypeHint, "target", FOR_BORROWING_RULE | FOR_SYNTHESIS) \
    X(getRuntimeTypePointer, "class", FOR_BORROWING) \
    X(getStaticFieldContent, NULL, FOR_BORROWING_RULE) \
    X(getStaticFieldCurrentClass, NULL, FOR_BORROWING_RULE) \
    X(getStringLiteral, "module token buffer size start", FOR_HANDLE_NAMES) \
    X(getTypeDefinition, "class", SOME_RELEASES) \
    X(getTypeInstantiationArgument, "class index", FOR_NAMES | FOR_BORROWING) \
    X(getTypeLayout, "class nodes count", FOR_EXTRA_QUERIES | FOR_BORROWING_RULE) \
    X(haveSameMethodDefinition, "first second", FOR_BORROWING_RULE) \
    X(initClass, "field method context", FOR_MARKS | FOR_BORROWING_RULE) \
    X(isIntrinsic, "method", FOR_BORROWING_RULE) \
    X(isIntrinsicType, "class", FOR_EXTRA_QUERIES | FOR_BORROWING_RULE) \
    X(isValueClass, "class", FOR_GC_LAYOUTS | FOR_EXTRA_QUERIES | FOR_BORROWING_RULE) \
    X(notifyMethodInfoUsage, NULL, SOME_RELEASES) \
    X(printClassName, "class buffer size needed", FOR_NAMES) \
    X(printFieldName, "field buffer size needed", FOR_HANDLE_NAMES) \
    X(printMethodName, "method buffer size needed", FOR_NAMES) \
    X(reportAsyncDebugInfo, "info points variables count", SOME_RELEASES) \
    X(reportRichMappings, "nodes nodeCount mappings mappingCount", FOR_HEAP_CHECKS) \
    X(reserveUnwindInfo, NULL, FOR_PHASES) \
    X(resolveToken, NULL, FOR_BORROWING_RULE | FOR_PHASES | FOR_IL_DUMPS | FOR_MINIMIZING) \
    X(runWithErrorTrap, NULL, REQUIRED) \
    X(setBoundaries, "method count mappings", FOR_HEAP_CHECKS) \
    X(setMethodAttribs, "method marks", FOR_TIERS | FOR_MARKS | FOR_BORROWING) \
    X(setPatchpointInfo, "info", FOR_HEAP_CHECKS) \
    X(setVars, "method count variables", FOR_HEAP_CHECKS)

// X(struct, field, features)
// clang-format off
#define KNOWN_FIELDS(X) \
    X(CORINFO_METHOD_INFO, ftn, REQUIRED) X(CORINFO_METHOD_INFO, args, REQUIRED) \
    X(CORINFO_METHOD_INFO, ILCode, REQUIRED) X(CORINFO_METHOD_INFO, ILCodeSize, REQUIRED) \
    X(CORINFO_METHOD_INFO, scope, FOR_MARKS | FOR_BORROWING) X(CORINFO_METHOD_INFO, locals, FOR_MINIMIZING) \
    X(CORINFO_METHOD_INFO, EHcount, FOR_MARKS) \
    X(CORINFO_SIG_INFO, retType, REQUIRED) X(CORINFO_SIG_INFO, retTypeClass, FOR_SIGNATURES) \
    X(CORINFO_SIG_INFO, callConv, FOR_SIGNATURES | FOR_MINIMIZING) \
    X(CORINFO_SIG_INFO, numArgs, FOR_SIGNATURES | FOR_MINIMIZING) \
    X(CORINFO_SIG_INFO, args, FOR_SIGNATURES | FOR_MINIMIZING) \
    X(CORINFO_SIG_INFO, sigInst, FOR_SIGNATURES | FOR_BORROWING) \
    X(CORINFO_SIG_INST, methInst, FOR_SIGNATURES | FOR_BORROWING) \
    X(CORINFO_SIG_INST, methInstCount, FOR_SIGNATURES | FOR_BORROWING) \
    X(CORINFO_CALL_INFO, hMethod, FOR_MARKS | FOR_BORROWING) \
    X(CORINFO_CALL_INFO, methodFlags, FOR_MARKS | FOR_BORROWING) X(CORINFO_CALL_INFO, contextHandle, FOR_MARKS) \
    X(CORINFO_TYPE_LAYOUT_NODE, size, FOR_EXTRA_QUERIES) \
    X(CORINFO_EE_INFO, osType, REQUIRED) X(CORINFO_EE_INFO, osPageSize, REQUIRED) \
    X(CORJIT_FLAGS, corJitFlags, REQUIRED) X(CORJIT_FLAGS, instructionSetFlags, REQUIRED) \
    X(PgoInstrumentationSchema, Offset, FOR_PGO) X(PgoInstrumentationSchema, Count, FOR_PGO) \
    X(PgoInstrumentationSchema, InstrumentationKind, FOR_PGO) \
    X(PatchpointInfo, m_numberOfLocals, REQUIRED) X(PatchpointInfo, m_offsetAndExposureData, SOME_RELEASES) \
    X(CORINFO_EH_CLAUSE, Flags, REQUIRED) X(CORINFO_EH_CLAUSE, ClassToken, REQUIRED) \
    X(CORINFO_EH_CLAUSE, TryOffset, REQUIRED) X(CORINFO_EH_CLAUSE, TryLength, REQUIRED) \
    X(CORINFO_EH_CLAUSE, HandlerOffset, REQUIRED) X(CORINFO_EH_CLAUSE, HandlerLength, REQUIRED) \
    X(OffsetMapping, nativeOffset, REQUIRED) X(OffsetMapping, ilOffset, REQUIRED) X(OffsetMapping, source, REQUIRED) \
    X(NativeVarInfo, startOffset, REQUIRED) X(NativeVarInfo, endOffset, REQUIRED) \
    X(NativeVarInfo, varNumber, REQUIRED) X(NativeVarInfo, loc, REQUIRED) \
    X(VarLoc, vlType, REQUIRED) X(VarLoc, location, REQUIRED) \
    X(InlineTreeNode, Method, FOR_RICH_DEBUG_INFO) X(InlineTreeNode, ILOffset, FOR_RICH_DEBUG_INFO) \
    X(InlineTreeNode, Child, FOR_RICH_DEBUG_INFO) X(InlineTreeNode, Sibling, FOR_RICH_DEBUG_INFO) \
    X(RichOffsetMapping, NativeOffset, FOR_RICH_DEBUG_INFO) X(RichOffsetMapping, Inlinee, FOR_RICH_DEBUG_INFO) \
    X(RichOffsetMapping, ILOffset, FOR_RICH_DEBUG_INFO) X(RichOffsetMapping, Source, FOR_RICH_DEBUG_INFO) \
    X(AllocMemArgs, hotCodeSize, SOME_RELEASES) X(AllocMemArgs, hotCodeBlock, SOME_RELEASES) \
    X(AllocMemArgs, hotCodeBlockRW, SOME_RELEASES) X(AllocMemArgs, coldCodeSize, SOME_RELEASES) \
    X(AllocMemArgs, coldCodeBlock, SOME_RELEASES) X(AllocMemArgs, coldCodeBlockRW, SOME_RELEASES) \
    X(AllocMemArgs, roDataSize, SOME_RELEASES) X(AllocMemArgs, roDataBlock, SOME_RELEASES) \
    X(AllocMemArgs, roDataBlockRW, SOME_RELEASES) \
    X(AllocMemArgs, chunks, SOME_RELEASES) X(AllocMemArgs, chunksCount, SOME_RELEASES) \
    X(AllocMemChunk, size, SOME_RELEASES) X(AllocMemChunk, flags, SOME_RELEASES) \
    X(AllocMemChunk, block, SOME_RELEASES) X(AllocMemChunk, blockRW, SOME_RELEASES)

// X(name, features). The value is that in the ABI's enums, or else that of a `constant` line of the meaning.
#define KNOWN_CONSTANTS(X) \
    X(CORJIT_SKIPPED, REQUIRED) X(CORJIT_FLAG_RELOC, REQUIRED) X(CORJIT_FLAG_MIN_OPT, REQUIRED) \
    X(CORJIT_FLAG_DEBUG_CODE, FOR_TIERS) X(CORJIT_FLAG_OSR, FOR_TIERS) \
    X(CORJIT_FLAG_TIER0, FOR_TIERS) X(CORJIT_FLAG_TIER1, FOR_TIERS) X(CORJIT_FLAG_BBINSTR, FOR_TIERS) \
    X(CORINFO_FLG_SWITCHED_TO_MIN_OPT, FOR_TIERS) X(CORINFO_FLG_SWITCHED_TO_OPTIMIZED, FOR_TIERS) \
    X(CORJIT_ALLOCMEM_HOT_CODE, SOME_RELEASES) X(CORJIT_ALLOCMEM_COLD_CODE, SOME_RELEASES) \
    X(INLINE_PASS, REQUIRED) X(INLINE_FAIL, FOR_MINIMIZING) X(INLINE_NEVER, FOR_MARKS) \
    X(CORINFO_FLG_STATIC, REQUIRED) X(CORINFO_FLG_VALUECLASS, FOR_BORROWING | FOR_MINIMIZING) \
    X(CORINFO_FLG_DONT_INLINE, FOR_MARKS | FOR_BORROWING) X(CORINFO_FLG_BAD_INLINEE, FOR_MARKS | FOR_BORROWING) \
    X(CORINFO_FLG_SHAREDINST, FOR_BORROWING) X(CORINFO_FLG_BEFOREFIELDINIT, FOR_BORROWING_RULE) \
    X(CORINFO_FLG_INTRINSIC, FOR_BORROWING) X(CORINFO_FLG_INTRINSIC_TYPE, FOR_BORROWING) \
    X(CORINFO_FLG_ARRAY, FOR_BORROWING) \
    X(CORINFO_FLG_FIELD_STATIC, FOR_BORROWING_RULE) X(CORINFO_FLG_FIELD_INITCLASS, FOR_BORROWING) \
    X(CORINFO_INITCLASS_NOT_REQUIRED, FOR_BORROWING) X(CORINFO_INITCLASS_INITIALIZED, FOR_BORROWING) \
    X(CORINFO_VIRTUALCALL_STUB, FOR_BORROWING) X(IAT_VALUE, FOR_BORROWING) X(IAT_PVALUE, FOR_SYNTHESIS) \
    X(CORINFO_NATIVEAOT_ABI, FOR_SYNTHESIS) X(MarshalMask, FOR_PGO) X(AlignMask, FOR_PGO) \
    X(CORINFO_TYPE_VOID, REQUIRED) X(CORINFO_TYPE_CLASS, FOR_NAMES) X(CORINFO_TYPE_VALUECLASS, FOR_NAMES) \
    X(CORINFO_TYPE_MASK, FOR_NAMES | FOR_MINIMIZING) \
    X(CORINFO_CALLCONV_MASK, FOR_MINIMIZING) X(CORINFO_CALLCONV_VARARG, FOR_MINIMIZING) \
    X(CORINFO_CALLCONV_HASTHIS, FOR_SIGNATURES | FOR_MINIMIZING) \
    X(CORINFO_CALLCONV_EXPLICITTHIS, FOR_SIGNATURES | FOR_MINIMIZING)
// clang-format on

// Never NULL. A query that is missing or does not fit has a `problem`, and an index that no entry or call has.
struct known_queries {
#define X(name, parameters, features) const struct query *name;
    KNOWN_QUERIES(X)
#undef X
};

// For tables: KNOWN(canInline) stands for `known.canInline` of any interface. See `known_query`.
#define KNOWN(name) offsetof(struct known_queries, name)

struct known_field {
    uint32_t offset, width; // The width is 0 where the release has no such field.
    uint32_t owner_size;
};

struct known_fields {
#define X(owner, name, features) struct known_field owner##_##name;
    KNOWN_FIELDS(X)
#undef X
};

// A missing constant is 0, but a missing CORJIT_FLAG_, which is the number of a bit, is 64.
struct known_constants {
#define X(name, features) uint64_t name;
    KNOWN_CONSTANTS(X)
#undef X
};

typedef VECTOR(struct known_field) field_list;

struct interface;

// Fills in the interface's `known`, `fields`, `constants` and `missing`. Fails only for a name that is REQUIRED.
bool known_resolve(struct interface *interface, struct error *error);
// The fields of a struct that hold numbers, and are neither in the registry nor ignored by the meaning.
field_list unknown_fields(struct interface *interface, const char *owner);
