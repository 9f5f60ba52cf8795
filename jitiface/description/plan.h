// A method's meaning joined to its ABI: two flat lists of steps, which turn a call into the words of its key and of its
// answer. Recording, replay, printing and renumbering all walk these lists.
//
// A call is a "frame": word 0 is its result, and its arguments follow. Steps treat the frame as one more struct.
// The words describe themselves, so that they can be read without the memory that they came from:
//
//   a value      the value, zero-extended
//   a condition  0; or 1, then the body
//   a pointee    0 for a null pointer; or 1, then the body
//   an array     0 for a null pointer; or its count + 1, then the body once for each element. An array of scalars
//                narrower than a word has no body: its bytes follow, with 1 to 8 zeroes to end them on a whole word.
#pragma once

#include "jitiface/description/abi.h"
#include "jitiface/description/meaning.h"

enum __attribute__((packed)) step_code {
    STEP_VALUE1,
    STEP_VALUE2,
    STEP_VALUE4,
    STEP_VALUE8,
    STEP_CONDITION,
    STEP_POINTEE,
    STEP_ARRAY, // Memory that belongs to whoever gives the pointer.
    STEP_FILL,  // An array in the JIT's memory.
};

// Where a count, or the subject of a condition, is found.
struct source {
    enum __attribute__((packed)) {
        SOURCE_NONE,
        SOURCE_FIELD,            // In the struct that holds the step's own field.
        SOURCE_ARGUMENT,         // In the frame.
        SOURCE_ARGUMENT_POINTEE, // Behind a pointer in the frame.
        SOURCE_TERMINATOR,
        SOURCE_GC_LAYOUT,
        SOURCE_PATCHPOINT,
        SOURCE_PGO_DATA,
    } from;
    uint8_t width;
    bool is_signed;
    uint32_t offset;
};

// The hot fields come first and are small, since the JIT evicts our data from the CPU's caches between calls.
struct step {
    enum step_code code;
    uint8_t run;   // How many values, if this starts a run of them, can each be moved as a whole word.
    uint16_t body; // How many of the following steps belong to this one.
    uint32_t offset;
    uint32_t size; // Of a value, an element, or a struct that is zeroed before it is written.
    enum value_kind kind;
    bool written_only; // Of a pointee whose key has other fields: what its body names holds junk before the call.
    bool equal;        // A condition holds where `source == value` is this.
    struct source source, limit;
    uint64_t value;
    const char *name; // Dotted, from the step around it. Empty for a pointee's or element's only value.
};

struct plan {
    const struct step *items;
    size_t count;
};

enum {
    MAX_PLAIN_KEY = 3,
};

struct query {
    struct traits traits;
    // Most keys are just the arguments, and most answers just the result; those need no walk.
    bool plain_key, plain_answer;
    bool plain;         // Both, and it is a query with no hook.
    bool has_gc_layout; // Its answer has an array of that length.
    uint8_t parameter_count;
    uint16_t index;                // Its slot in ICorJitInfo.
    uint64_t masks[MAX_PLAIN_KEY]; // 0 past the last argument.
    struct plan key, answer;
    struct plan compared; // The arguments that are compared word by word, where `traits.comparison` says so.
    // Where `traits.fallback` is set, the result is this argument, counting from 1, or else this value.
    unsigned fallback_argument;
    uint64_t fallback_value;
    struct parameter_positions position;
    const char *name;
    const struct method_meaning *line; // That of its key and answer; NULL where none was needed or none fits.
    const char *problem;               // Why it is undescribed.
    const char *not_accounted; // What a notification hands over that is neither compared nor ignored for a reason.
};

// `signature` may be NULL for a method that is not called through a vtable.
bool query_plan(struct query *query, const struct method_meaning *method, const struct abi_method *signature,
                const struct meaning *meaning, const struct abi *abi, struct arena *arena, struct error *error);

// Gives a planned query what a line of meaning says about comparing its arguments. Fails where the line does not fit,
// or leaves an argument neither compared nor ignored for a reason.
bool query_plan_comparison(struct query *query, const struct method_meaning *method, const struct abi_method *signature,
                           const struct meaning *meaning, const struct abi *abi, struct arena *arena,
                           struct error *error);

// Words that `count` packed elements of `size` bytes take up.
static inline size_t packed_words(size_t count, size_t size)
{
    return count * size / sizeof(uint64_t) + 1;
}
