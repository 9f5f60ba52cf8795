// The half of a description that all releases share: what each method's parameters and each struct's fields mean.
// docs/interfaces.md gives the format. This is the text as parsed; plan.h joins it to an ABI.
#pragma once

#include "jitiface/description/scanner.h"
#include "jitiface/output.h"

enum direction {
    DIRECTION_NONE,  // The value itself.
    DIRECTION_IN,    // A pointer to what the runtime reads.
    DIRECTION_OUT,   // A pointer to what the runtime writes.
    DIRECTION_INOUT, // Both.
    DIRECTION_FILL,  // A pointer to an array that the runtime fills in.
    DIRECTION_SKIP,  // Neither key nor answer.
};

// A parameter, a result or a field.
struct declaration {
    enum direction direction;
    const char *type, *name;
    const char *count, *limit; // For an array: "name", "*name", "return" or "@rule".
    word_list key_fields, answer_fields;
    // One of these says why a skipped parameter or field is not compared as it is.
    bool hooked;         // The method's hook compares it, in a form of its own.
    const char *ignored; // The reason why it is not compared at all.
    struct {
        const char *subject; // NULL where it always holds.
        bool equal;
        uint64_t value;
    } condition;
};

enum role {
    ROLE_QUERY,        // Its answer is recorded.
    ROLE_NOTIFICATION, // The JIT tells the runtime something, and nothing is recorded unless the runtime throws.
    ROLE_UNDESCRIBED,
};

// How long an answer stays true.
enum lifetime {
    LIFETIME_VOLATILE, // It may change at any time.
    LIFETIME_METHOD,   // It depends on the method being compiled.
    LIFETIME_PROCESS,  // It depends on the key alone, for as long as the key's handles live.
};

// X(hook, name, parameters): the methods that need code of their own. Stored descriptions use these names, so each must
// keep its sense. A hook finds its parameters by name. They are listed in the order that the first descriptions, which
// went by position, required; "_" is one that the hook does not read.
#define HOOKS(X) \
    X(HOOK_NONE, "none", "") \
    X(HOOK_TRAP, "trap", "function argument") \
    X(HOOK_MISS_TRAP, "miss-trap", "function argument") \
    X(HOOK_ASSERT, "assert", "file line expression") \
    X(HOOK_ALLOCATE, "allocate", "size") \
    X(HOOK_ALLOCATE_LONG_LIVED, "allocate-for-good", "size") \
    X(HOOK_FREE_LONG_LIVED, "free-for-good", "memory") \
    X(HOOK_MARK, "mark", "method marks") \
    X(HOOK_ATTRIBUTES, "attributes", "method") \
    X(HOOK_CALL_INFO, "call-info", "_ _ _ _ result") \
    X(HOOK_FLAGS, "flags", "flags size") \
    X(HOOK_CODE, "code", "arguments") \
    X(HOOK_GC_INFO, "gc-info", "size") \
    X(HOOK_UNWIND, "unwind", "hot cold start end size bytes kind") \
    X(HOOK_EH_CLAUSE, "eh-clause", "_ clause") \
    X(HOOK_RELOCATION, "relocation", "site writableSite target kind addend") \
    X(HOOK_BOUNDARIES, "boundaries", "_ count mappings") \
    X(HOOK_VARIABLES, "variables", "_ count variables") \
    X(HOOK_RICH_MAPPINGS, "rich-mappings", "nodes nodeCount mappings mappingCount") \
    X(HOOK_REPORT, "report", "") \
    X(HOOK_METRIC, "metric", "key value size") \
    X(HOOK_BEGIN_INLINING, "begin-inlining", "_ inlinee") \
    X(HOOK_INLINING, "inlining", "inliner inlinee decision") \
    X(HOOK_GIVE_UP, "give-up", "")

enum hook {
    HOOKS(AS_CONSTANT) HOOK_COUNT
};

// The parameters that hooks and length rules find by name. Names become positions once, when a description is loaded.
// clang-format off
#define NAMED_PARAMETERS(X) \
    X(addend) X(argument) X(arguments) X(bytes) X(callee) X(class) X(clause) X(cold) X(count) X(data) X(decision) \
    X(end) X(expression) X(file) X(flags) X(function) X(hot) X(info) X(inlinee) X(inliner) X(key) X(kind) X(line) \
    X(mappingCount) X(mappings) X(marks) X(memory) X(method) X(nodeCount) X(nodes) X(result) X(schema) X(sig) X(site) \
    X(size) X(start) X(target) X(value) X(variables) X(writableSite)
// clang-format on

// Which word of a query's frame holds each; 0 where it has no parameter of that name.
struct parameter_positions {
#define X(name) uint8_t name;
    NAMED_PARAMETERS(X)
#undef X
};

// Whether a method's arguments are part of a compile's output.
struct comparison {
    bool compared;
    enum output_part part;
    bool unordered;      // The order of its calls and their repeats mean nothing.
    bool ahead_of_time;  // Only an ahead-of-time compiler acts on it.
    const char *ignored; // The reason why it is not compared.
};

// All that is said of a method after its signature.
struct traits {
    enum role role;
    enum lifetime lifetime;
    enum hook hook;
    bool acts;               // Calling it has side effects in the runtime.
    bool only_ahead_of_time; // A live runtime crashes if it is asked.
    bool keeps_signature;    // The runtime holds on to the arrays of the signature in its first argument.
    bool snapshot;           // The answer is live memory, so the JIT gets a copy while recording too.
    struct comparison comparison;
    const char *fallback; // A number or a parameter to return where no answer was recorded.
    const char *subject;  // The parameter that the addresses in the answer are named after.
};

struct method_meaning {
    const char *name;
    VECTOR(struct declaration) parameters;
    struct declaration result; // `type` is NULL for void.
    struct traits traits;
};

// The lists that a struct's meaning can put a field in.
enum field_list_kind {
    FIELDS_UNKEYED,  // No part of a key.
    FIELDS_HOOKED,   // A hook compares them, in a form of its own.
    FIELDS_IGNORED,  // Not compared.
    FIELDS_COMPARED, // Compared by a hook, though the other releases ignore them.
    FIELD_LIST_KINDS
};

struct struct_meaning {
    const char *name;
    VECTOR(struct declaration) fields;
    word_list lists[FIELD_LIST_KINDS];
};

struct relocation_meaning {
    enum relocation_kind kind;
    enum architecture architecture;
    word_list constants;
};

struct instruction_set_setting {
    const char *name;
    word_list sets;
};

typedef VECTOR(uint64_t) number_list;

// A number, or a table of them, that the ABI's enums do not give.
struct constant_meaning {
    const char *name;
    number_list values;
};

struct meaning {
    VECTOR(struct method_meaning) methods;
    VECTOR(struct struct_meaning) structs;
    VECTOR(struct relocation_meaning) relocations;
    VECTOR(struct instruction_set_setting) instruction_set_settings;
    VECTOR(struct constant_meaning) constants;
    unsigned digest_version; // Of the contexts that are recorded with it; 0 where it does not say.
};

// Adds to what the meaning holds.
bool meaning_parse(struct meaning *meaning, struct scanner *scanner);

// The values of the first constant of that name; empty where there is none.
const number_list *meaning_constant(const struct meaning *meaning, const char *name);
bool meaning_lists(const struct meaning *meaning, const char *owner, enum field_list_kind list, const char *field);
// Fails where the method's hook or length rule needs a parameter that its line lacks.
bool parameters_find(struct parameter_positions *found, const struct method_meaning *method,
                     const struct meaning *meaning, struct error *error);
