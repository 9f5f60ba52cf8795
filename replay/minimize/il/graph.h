// A method's control flow, EH regions and stack depths. Only the files of this folder use it.
#pragma once

#include "replay/minimize/il/reduce.h"

enum {
    IL_DEPTH_UNREACHED = -2,
    IL_DEPTH_UNKNOWN = -1, // Reached only through calls of unknown effect.
};

enum il_region_kind {
    IL_REGION_TRY,
    IL_REGION_CATCH,
    IL_REGION_FILTER,
    IL_REGION_FINALLY, // Or a fault.
};

struct il_region {
    enum il_region_kind kind;
    uint32_t start, end, clause;
    struct il_region *parent;
    bool is_reached;
};

// An instruction with its prefixes.
struct il_node {
    struct il_instruction instruction;
    uint32_t start; // The offset of the first prefix.
    struct il_effect effect;
    int32_t depth;            // Of the stack before it.
    struct il_region *region; // The innermost, or NULL.
    bool has_effect, is_tail_call;
    bool is_target;   // Of a branch, or as an entry point.
    bool is_boundary; // A region starts here, or ended just before.
    bool is_closed;   // Nothing may fall into it: it starts a handler, or follows a region or the whole body.
};

struct il_graph {
    const struct il_method *method;
    struct il_node *nodes; // One more follows the last, at the body's end.
    uint32_t count;
    struct il_node **at; // By offset; NULL inside a node.
    VECTOR(struct il_region) regions;
};

// Decodes the body and places its regions. Nothing is reached yet.
bool il_graph_build(struct arena *arena, const struct il_method *method, struct il_graph *graph, struct error *error);
// Finds what is reached, and at which depth. A handler is reached if any part of its `try` is.
bool il_graph_trace(struct arena *arena, struct il_graph *graph, struct error *error);
// Both of those, and the checks of `il_check`.
bool il_graph_check(struct arena *arena, const struct il_method *method, struct il_graph *graph, struct error *error);

static inline struct il_node *il_graph_target(const struct il_graph *graph, const struct il_node *node, uint32_t index)
{
    return graph->at[il_target(&node->instruction, index)];
}

static inline bool il_falls_through(const struct il_node *node)
{
    return node->instruction.opcode->flow <= IL_FLOW_CONDITIONAL;
}

static inline bool il_region_holds(const struct il_region *region, const struct il_node *node)
{
    return region->start <= node->start && node->start < region->end;
}
