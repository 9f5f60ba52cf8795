// The rules of valid IL that building and tracing the graph leave out. Like RyuJIT, it holds even unreachable code to
// the rules of control flow.
#include "replay/minimize/il/graph.h"

static bool is_in_catch_of(const struct il_node *node, const struct il_graph *graph, const struct il_region *protected)
{
    for (const struct il_region *region = node->region; region; region = region->parent) {
        const struct il_clause *clause = &graph->method->body.clauses[region->clause];
        if (region->kind == IL_REGION_CATCH && clause->try_offset == protected->start &&
            clause->try_length == protected->end - protected->start)
            return true;
    }
    return false;
}

static bool may_branch(const struct il_graph *graph, const struct il_node *from, const struct il_node *to)
{
    bool leaves = from->instruction.opcode->flow == IL_FLOW_LEAVE;
    for (const struct il_region *left = from->region; left && !il_region_holds(left, to); left = left->parent)
        if (!leaves || left->kind == IL_REGION_FILTER || left->kind == IL_REGION_FINALLY)
            return false;
    for (const struct il_region *entered = to->region; entered && !il_region_holds(entered, from);
         entered = entered->parent)
        if (entered->kind != IL_REGION_TRY || (entered->start != to->start && !is_in_catch_of(from, graph, entered)))
            return false;
    return true;
}

static bool is_in_handler(const struct il_node *node, enum il_region_kind kind)
{
    const struct il_region *region = node->region;
    while (region && region->kind == IL_REGION_TRY)
        region = region->parent;
    return region && region->kind == kind;
}

static bool is_in_its_region(const struct il_node *node)
{
    bool ends_filter = node->region && node->region->kind == IL_REGION_FILTER && node[1].start == node->region->end;
    switch (node->instruction.code) {
    case IL_RET:
    case IL_JMP:
        return !node->region;
    case IL_ENDFILTER:
        return ends_filter;
    case IL_ENDFINALLY:
        return node->region && node->region->kind == IL_REGION_FINALLY;
    case IL_RETHROW:
        return is_in_handler(node, IL_REGION_CATCH);
    default:
        return !ends_filter;
    }
}

static bool has_fitting_prefixes(const struct il_node *node)
{
    const struct il_instruction *instruction = &node->instruction;
    if (node->is_tail_call)
        return instruction->opcode->flow == IL_FLOW_CALL && node[1].instruction.code == IL_RET;
    return node->start == instruction->offset ||
           (il_falls_through(node) && (instruction->opcode->pops || instruction->opcode->operand == IL_OPERAND_TOKEN));
}

// What is wrong with the node, or NULL.
static const char *fault_of(const struct il_graph *graph, const struct il_node *node)
{
    if (il_falls_through(node) && node[1].is_closed)
        return "control falls out of the method or an EH region, or into a handler";
    for (uint32_t i = 0; i < node->instruction.target_count; i++)
        if (!may_branch(graph, node, il_graph_target(graph, node, i)))
            return "the branch crosses the edge of an EH region";
    if (!is_in_its_region(node))
        return "the instruction does not belong at this place in its EH region";
    if (!has_fitting_prefixes(node))
        return "the prefix does not fit its instruction";
    if (node->depth > 0 && node->region && node->region->kind == IL_REGION_TRY && node->region->start == node->start)
        return "the stack is not empty at the start of a try";
    unsigned code = node->instruction.code;
    if ((code == IL_RET || code == IL_JMP || code == IL_ENDFILTER) && node->depth > (int32_t)node->effect.pops)
        return "values are left on the stack";
    return NULL;
}

// A handler or filter lies beside its `try`, in the same region, and the method does not start in it.
static bool is_beside_its_try(const struct il_graph *graph, const struct il_region *handler)
{
    const struct il_clause *clause = &graph->method->body.clauses[handler->clause];
    const struct il_node *first = graph->at[clause->try_offset];
    const struct il_region *outer = first->region;
    while (outer && outer->start == first->start && outer->end - outer->start <= clause->try_length)
        outer = outer->parent;
    return handler->start > 0 && handler->parent == outer && !il_region_holds(handler, first);
}

bool il_graph_check(struct arena *arena, const struct il_method *method, struct il_graph *graph, struct error *error)
{
    if (!il_graph_build(arena, method, graph, error) || !il_graph_trace(arena, graph, error))
        return false;
    for (const struct il_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        const char *fault = fault_of(graph, node);
        if (fault)
            return fail(error, "IL_%04x: %s", node->start, fault);
    }
    vector_each (region, &graph->regions)
        if (region->kind != IL_REGION_TRY && !is_beside_its_try(graph, region))
            return fail(error, "EH clause %u: the handler is misplaced", region->clause);
    return true;
}

bool il_check(const struct il_method *method, struct error *error)
{
    LOCAL_ARENA(arena);
    struct il_graph graph;
    return il_graph_check(&arena, method, &graph, error);
}
