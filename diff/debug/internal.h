// What the files of this folder share.
#pragma once

#include "diff/debug/debug_check.h"
#include "diff/listing/render.h"

// The ranges of an output's debug, EH and unwind information in one form: as the native offsets where they start and
// end. Reports call these endpoints "edges".
enum range_kind {
    RANGE_BOUNDARY,
    RANGE_SCOPE, // A rich mapping. Like a boundary, it lasts until the next, and so has only a start.
    RANGE_VARIABLE,
    RANGE_TRY,
    RANGE_HANDLER,
    RANGE_FILTER, // It ends where its handler starts.
    RANGE_UNWIND,
};

struct endpoint {
    enum range_kind kind;
    uint32_t index;    // In the output's table for that kind.
    uint32_t offset;   // A native offset.
    bool is_end;       // It then follows the endpoint where its range starts.
    uint64_t identity; // What it stands for. Equal on the two sides of a diff, wherever it lies.
};

struct endpoints {
    struct endpoint *items;
    size_t count;
    uint32_t *parents;  // Of each inline node. NO_PARENT for the root, and for one that the tree does not reach.
    bool tree_is_valid; // No link leads out of the table, or to a node that has been reached already.
};

#define NO_PARENT UINT32_MAX

struct endpoints endpoints_of(const struct output *output, struct arena *arena);

// Such as "the end of variable 2 (0010..0025)".
void endpoint_describe(struct buffer *out, const struct output *output, const struct endpoint *endpoint,
                       struct address_namer namer);

// "IL_001a", "prolog", "epilog" or "no IL", and for any node but the root, " of " and the inlinee's name.
void il_offset_describe(struct buffer *out, const struct output *output, uint32_t il_offset, uint32_t node,
                        struct address_namer namer);
void method_describe(struct buffer *out, uint64_t method, struct address_namer namer);

// One output while it is checked by itself, which the check of a diff also does for each side.
struct checked_side {
    struct debug_check *check;
    const struct output *output;
    const struct listing *listing;     // May be NULL until a finding needs it.
    const struct alignment *alignment; // NULL for an output by itself.
    unsigned number;                   // In the alignment.
    struct endpoints endpoints;

    // Set by `check_side`: for each native offset and the end of the code, 1 + the index of the instruction that starts
    // there, or 0.
    uint32_t *starts;
    uint32_t code_size;
    uint32_t not_checked;
};

// Finds the side's endpoints, and checks them by themselves.
void check_side(struct checked_side *side);

// Adds a finding of the endpoint's description and `problem`. Shows the code around `offset`, and in a diff also
// `rows_after` more rows.
void report_endpoint(struct checked_side *side, const struct endpoint *endpoint, const char *problem, uint32_t offset,
                     uint32_t rows_after);
