// Applies cuts, and then clears away what they made unreachable.
#include "replay/minimize/il/graph.h"

// A method being changed. Its body points at `bytes` and `clauses`.
struct draft {
    struct arena *arena;
    struct il_method method;
    uint8_t *bytes;
    struct il_clause *clauses;
    bool *is_dropped; // By clause.
    struct il_graph graph;
};

static void overwrite(struct draft *draft, const struct il_cut *cut, bool *is_taken)
{
    size_t head = cut->keep_start - cut->start, tail = cut->end - cut->keep_end;
    if (memchr(is_taken + cut->start, true, head) || memchr(is_taken + cut->keep_end, true, tail))
        return;
    memset(is_taken + cut->start, true, head);
    memset(is_taken + cut->keep_end, true, tail);
    memset(draft->bytes + cut->start, IL_NOP, head);
    memset(draft->bytes + cut->keep_end, IL_NOP, tail);
    memcpy(draft->bytes + cut->end - cut->patch_size, cut->patch, cut->patch_size);
}

static void drop_clauses(struct draft *draft)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < draft->method.body.clause_count; i++) {
        if (!draft->is_dropped[i])
            draft->clauses[kept++] = draft->clauses[i];
        draft->is_dropped[i] = false;
    }
    draft->method.body.clause_count = kept;
}

// This can fail where a cut joins code whose depth a call of unknown effect hid, if that code was invalid all along.
static bool trace(struct draft *draft)
{
    struct error error;
    drop_clauses(draft);
    return il_graph_build(draft->arena, &draft->method, &draft->graph, &error) &&
           il_graph_trace(draft->arena, &draft->graph, &error);
}

static bool drop_unreached_clauses(struct draft *draft)
{
    bool any = false;
    vector_each (region, &draft->graph.regions)
        if (region->kind == IL_REGION_TRY && !region->is_reached)
            any = draft->is_dropped[region->clause] = true;
    return !any || trace(draft);
}

// Even unreachable code may not fall out of its region, so it ends in a `throw`, which the JIT never imports.
static void clear_unreached(struct draft *draft, const struct il_node *node)
{
    if (node->instruction.code == IL_ENDFILTER && node->region && node->region->kind == IL_REGION_FILTER)
        return;
    memset(draft->bytes + node->start, IL_NOP, node[1].start - node->start);
    if (node[1].is_closed)
        draft->bytes[node[1].start - 1] = IL_THROW;
}

static void weaken_leave(struct draft *draft, const struct il_node *node)
{
    if (node->depth == 0 && (!node->region || il_region_holds(node->region, il_graph_target(&draft->graph, node, 0))))
        draft->bytes[node->instruction.offset] = node->instruction.code == IL_LEAVE ? IL_BR : IL_BR_S;
}

struct il_body il_apply_cuts(struct arena *arena, const struct il_method *method, const struct il_cut *cuts,
                             size_t count)
{
    const struct il_body *body = &method->body;
    LOCAL_ARENA(scratch);
    struct draft draft = {&scratch, *method, .is_dropped = arena_new(&scratch, bool, body->clause_count)};
    draft.method.body.bytes = draft.bytes = arena_copy(arena, body->bytes, body->size);
    draft.method.body.clauses = draft.clauses =
        arena_copy(arena, body->clauses, body->clause_count * sizeof(struct il_clause));

    bool *is_taken = arena_new(&scratch, bool, body->size);
    for (size_t i = 0; i < count; i++)
        if (cuts[i].kind == IL_CUT_CLAUSE)
            draft.is_dropped[cuts[i].clause] = true;
        else
            overwrite(&draft, &cuts[i], is_taken);

    bool is_traced = trace(&draft) && drop_unreached_clauses(&draft);
    bool has_lost_clauses = draft.method.body.clause_count < body->clause_count;
    for (uint32_t i = 0; is_traced && i < draft.graph.count; i++) {
        const struct il_node *node = &draft.graph.nodes[i];
        if (node->depth == IL_DEPTH_UNREACHED)
            clear_unreached(&draft, node);
        else if (has_lost_clauses && node->instruction.opcode->flow == IL_FLOW_LEAVE)
            weaken_leave(&draft, node);
    }
    return is_traced ? draft.method.body : *body;
}
