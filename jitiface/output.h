// What one compile produced, in a form that no longer depends on the JIT's release. All of it lives in an arena.
//
// A "native offset" counts from the start of the hot code, and runs on through the cold code as if that came next.
#pragma once

#include "jitiface/target.h"
#include "support/arena.h"

// The parts in which two outputs can differ. A digest, the stored hash of an output, takes them in this order.
#define OUTPUT_PARTS(X) \
    X(CODE, "code") \
    X(DATA, "data") \
    X(GC, "gc") \
    X(EH, "eh") \
    X(UNWIND, "unwind") \
    X(DEBUG, "debug") \
    X(ALLOC, "alloc") \
    X(NOTIFY, "notify") \
    X(OUTCOME, "outcome")

enum output_part {
#define X(part, name) OUTPUT_##part,
    OUTPUT_PARTS(X)
#undef X
};

enum {
    DIGEST_VERSION = 2, // Raise it, and meaning.txt's, whenever the verdict comes to compare something else.
    LOCATION_WORDS = 3,
};

// Stands for any address inside the JIT's own library, which depends on where that was loaded.
#define ADDRESS_IN_JIT UINT64_C(0x2f0000000000)

enum block_role {
    BLOCK_HOT_CODE,
    BLOCK_COLD_CODE,
    BLOCK_DATA,
};

struct block {
    enum block_role role;
    uint32_t size;      // Bytes in use.
    uint32_t allocated; // Bytes that the JIT asked for. Those after `size` are slack, and mean nothing.
    uint64_t address;   // Where the JIT was told that it will run. Need not be mapped.
    uint8_t *bytes;
};

// Descriptions map each release's numbers to these, by the name in the second column. Stored digests include the
// position in this list, so add new kinds at the end.
#define RELOCATION_KINDS(X) \
    X(RELOCATION_UNKNOWN, "unknown") \
    X(RELOCATION_ABSOLUTE32, "absolute32") \
    X(RELOCATION_ABSOLUTE64, "absolute64") \
    X(RELOCATION_RELATIVE32, "relative32") \
    X(RELOCATION_SECTION_RELATIVE32, "section-relative32") \
    X(RELOCATION_X64_TLS_GD, "tls-gd") \
    X(RELOCATION_THUMB_BRANCH24, "thumb-branch24") \
    X(RELOCATION_THUMB_MOV32, "thumb-mov32") \
    X(RELOCATION_THUMB_MOV32_RELATIVE, "thumb-mov32-relative") \
    X(RELOCATION_ARM64_BRANCH26, "branch26") \
    X(RELOCATION_ARM64_PAGE21, "page21") \
    X(RELOCATION_ARM64_LOW12_ADD, "low12-add") \
    X(RELOCATION_ARM64_LOW12_LOAD, "low12-load") \
    X(RELOCATION_ARM64_TLS_PAGE21, "tls-page21") \
    X(RELOCATION_ARM64_TLS_LOW12_LOAD, "tls-low12-load") \
    X(RELOCATION_ARM64_TLS_LOW12_ADD, "tls-low12-add") \
    X(RELOCATION_ARM64_TLS_CALL, "tls-call") \
    X(RELOCATION_ARM64_SECTION_HIGH12, "section-high12") \
    X(RELOCATION_ARM64_SECTION_LOW12, "section-low12")

enum relocation_kind {
    RELOCATION_KINDS(AS_CONSTANT) RELOCATION_KIND_COUNT
};

// The field's own bits mean nothing: a replayed output has whatever the JIT left there, and a recorded one has
// whatever the runtime patched in.
struct relocation {
    enum relocation_kind kind;
    uint32_t number; // The kind as the JIT gave it, for naming an unknown one.
    uint32_t block;  // An index into `blocks`; UINT32_MAX where the site lies in none.
    uint32_t offset; // Of the site, in that block.
    uint64_t target; // An address, or a handle of an ahead-of-time compiler.
    int64_t addend;
};

// In native offsets.
struct eh_clause {
    uint32_t flags, try_start, try_end, handler_start, handler_end;
    uint32_t token_or_filter; // Where `flags & EH_CLAUSE_FILTER`, the start of the filter.
};

enum {
    EH_CLAUSE_FILTER = 1,
};

struct unwind_info {
    uint32_t cold;       // 1 where `start` and `end` count from the cold block instead of the hot one.
    uint32_t start, end; // The code that it covers.
    uint32_t kind;       // 0 the method's body, 1 a handler, 2 a filter.
    uint32_t size;
    const uint8_t *bytes;
};

// Special IL offsets.
#define IL_NO_MAPPING UINT32_C(0xffffffff)
#define IL_PROLOG UINT32_C(0xfffffffe)
#define IL_EPILOG UINT32_C(0xfffffffd)

struct boundary {
    uint32_t native_offset, il_offset, source;
};

struct variable_range {
    uint32_t start, end, number;
    uint32_t location_kind;            // VarLocType.
    uint32_t location[LOCATION_WORDS]; // Registers and stack offsets; 0 where the kind has no use for one.
    uint32_t other;                    // Fields that only some releases have.
};

// Node 0 is the method itself. A child or sibling of 0 means none.
struct inline_node {
    uint64_t method;
    uint32_t il_offset, child, sibling;
    uint32_t other; // Fields that only some releases have.
};

struct rich_mapping {
    uint32_t native_offset, inline_node, il_offset, source;
};

// The arguments of one call, as far as they are compared word by word.
struct notification {
    const char *name;
    const struct plan *plan; // Of the words; NULL where they are plain numbers.
    enum output_part part;
    bool unordered;
    bool only_ahead_of_time; // Only an ahead-of-time compiler acts on it.
    bool before_allocation;  // It is ordered, and came before allocMem.
    uint32_t count;
    uint64_t *words;
};

struct inlined_call {
    uint64_t inliner, inlinee;
};

struct reported_metric {
    const char *name;
    double value;
};

struct output {
    struct target target;
    bool ahead_of_time;                    // Relocation targets outside the blocks are handles, not addresses.
    VECTOR(struct block) blocks;           // The hot code, any cold code, then any data. No other block is empty.
    VECTOR(struct relocation) relocations; // In the order that the JIT made them.
    uint8_t *gc_info;
    uint32_t gc_info_size;
    VECTOR(struct eh_clause) eh_clauses;
    VECTOR(struct unwind_info) unwind_infos;

    // Debug information.
    VECTOR(struct boundary) boundaries;
    VECTOR(struct variable_range) variables;
    VECTOR(struct inline_node) inline_tree;
    VECTOR(struct rich_mapping) rich_mappings;
    VECTOR(uint64_t) other_reports; // Patchpoint info and the like, as words to compare exactly.

    VECTOR(struct notification) notifications;
    bool has_absolute_addresses; // It holds addresses of itself or of the JIT that no relocation was reported for.

    // These describe the compile, and are no part of any verdict.
    VECTOR(struct inlined_call) inlined_calls;
    VECTOR(struct reported_metric) reported_metrics;
};

const char *output_part_name(enum output_part part);
const char *relocation_kind_name(enum relocation_kind kind);

// Bytes in use in all blocks of one role.
uint32_t output_size(const struct output *output, enum block_role role);

// The block that holds that many bytes at the address, slack included, or NULL.
const struct block *output_block_at(const struct output *output, uint64_t address, uint32_t size);
