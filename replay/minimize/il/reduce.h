// Makes a method smaller while keeping it valid, for delta debugging.
//
// List the cuts, try subsets of them, and once one is accepted, list the cuts of the result. That reaches a fixed
// point: a cut removes bytes, or else a clause or a conditional branch, and adds none of these. Cuts overwrite in
// place, so every offset stays as it was, and they add no token. Only IL_CUT_TAIL can make the JIT need something of
// its own, the helper that throws; but as with any change, simpler code may lead the JIT to other questions.
#pragma once

#include "jitiface/il/body.h"
#include "support/arena.h"
#include "support/error.h"

// A method body together with what only the runtime knows of it: the signatures behind its tokens.
struct il_effect {
    uint32_t pops;       // With `this` and the pointer of a `calli`, but without the `this` of a `newobj`.
    enum il_type result; // IL_VOID where nothing is pushed.
};

struct il_method {
    struct il_body body;
    enum il_type returns;
    uint32_t osr_entry; // A second place where the method starts, or 0.

    // For call, callvirt, calli and newobj, whose operand is the token. False means that the effect is not known.
    bool (*call_effect)(void *context, const struct il_instruction *call, struct il_effect *effect);
    // The type of an argument (`this` is 0), a local, a field token or a type token, as `source` says: IL_OF_ARGUMENT,
    // IL_OF_LOCAL, IL_OF_FIELD or IL_OF_TYPE_TOKEN. IL_OTHER is always a safe answer, at the price of fewer cuts.
    enum il_type (*type_of)(void *context, enum il_type source, uint32_t index_or_token);
    void *context;
};

// Checks what RyuJIT demands of a body's shape: decoding, branch targets, prefixes, stack depths and EH regions. It
// does not check types, nor depths that a call of unknown effect hides.
bool il_check(const struct il_method *method, struct error *error);

// From coarse to fine.
enum il_cut_kind {
    IL_CUT_RUN,        // Several statements, over any number of blocks.
    IL_CUT_CLAUSE,     // An EH clause with its handler. What it protected stays.
    IL_CUT_BRANCH,     // A conditional branch or a switch forced one way, or a jump over nothing.
    IL_CUT_STATEMENT,  // From one empty stack to the next.
    IL_CUT_TAIL,       // An early return, or `ldnull; throw`.
    IL_CUT_EXPRESSION, // Replaced by zero or null.
    IL_CUT_OPERATION,  // Removed, leaving one of its operands or all of them.
};

enum {
    IL_LONGEST_PATCH = 12
};

// The bytes from `start` to `end` become nops, but for those to keep; then the patch overwrites the last of them.
struct il_cut {
    enum il_cut_kind kind;
    uint32_t saving; // Bytes, without the code that becomes unreachable.
    uint32_t start, keep_start, keep_end, end;
    uint32_t clause; // For IL_CUT_CLAUSE, which has no bytes.
    uint8_t patch[IL_LONGEST_PATCH], patch_size;
};

struct il_cuts {
    struct il_cut *items;
    size_t count, capacity;
};

// Ordered by kind, and then by saving, largest first. Fails as `il_check` does.
bool il_list_cuts(struct arena *arena, const struct il_method *method, struct il_cuts *cuts, struct error *error);

// Applies any of the cuts listed for this method, in any order; one that overlaps an earlier one is passed over. Code
// that is then unreachable becomes nops, and its clauses are dropped. The result lives in the arena.
struct il_body il_apply_cuts(struct arena *arena, const struct il_method *method, const struct il_cut *cuts,
                             size_t count);
