// Builds a method's graph from any bytes and clauses, and traces the stack depth through it.
#include "replay/minimize/il/graph.h"

enum {
    MOST_BYTES = 1 << 24,
    MOST_CLAUSES = 10000,
    DEEPEST_STACK = 0xffff
};

static void find_effect(const struct il_method *method, struct il_node *node)
{
    const struct il_opcode *opcode = node->instruction.opcode;
    node->effect = (struct il_effect){opcode->pops, opcode->result};
    if (node->instruction.code == IL_RET)
        node->effect.pops = method->returns != IL_VOID;
    node->has_effect =
        opcode->flow != IL_FLOW_CALL || method->call_effect(method->context, &node->instruction, &node->effect);
}

static bool decode_nodes(struct il_graph *graph, struct error *error)
{
    const struct il_body *body = &graph->method->body;
    for (uint32_t offset = 0; offset < body->size;) {
        struct il_node *node = graph->at[offset] = &graph->nodes[graph->count++];
        *node = (struct il_node){.start = offset, .depth = IL_DEPTH_UNREACHED};
        do {
            if (!il_decode(body, offset, &node->instruction))
                return fail(error, "IL_%04x: not a whole instruction", offset);
            offset = node->instruction.end;
            node->is_tail_call |= node->instruction.code == IL_TAIL;
        } while (node->instruction.opcode->flow == IL_FLOW_PREFIX);
        find_effect(graph->method, node);
    }
    graph->at[body->size] = &graph->nodes[graph->count];
    graph->nodes[graph->count] =
        (struct il_node){.start = body->size, .depth = IL_DEPTH_UNREACHED, .is_boundary = true, .is_closed = true};
    return true;
}

static bool mark_target(struct il_graph *graph, int64_t offset)
{
    if (offset < 0 || offset >= graph->method->body.size || !graph->at[offset])
        return false;
    graph->at[offset]->is_target = true;
    return true;
}

static bool mark_targets(struct il_graph *graph, struct error *error)
{
    for (const struct il_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        for (uint32_t i = 0; i < node->instruction.target_count; i++)
            if (!mark_target(graph, il_target(&node->instruction, i)))
                return fail(error, "IL_%04x: the target is not the start of an instruction", node->start);
    return mark_target(graph, graph->method->osr_entry) || fail(error, "no instruction is at the entry point");
}

static bool add_region(struct arena *arena, struct il_graph *graph, enum il_region_kind kind, uint32_t clause,
                       uint32_t start, uint64_t end)
{
    if (start >= end || end > graph->method->body.size || !graph->at[start] || !graph->at[end])
        return false;
    graph->at[start]->is_boundary = graph->at[end]->is_boundary = graph->at[end]->is_closed = true;
    graph->at[start]->is_closed |= kind != IL_REGION_TRY;
    arena_push(arena, &graph->regions, (struct il_region){kind, start, (uint32_t)end, .clause = clause});
    return true;
}

static bool add_clause(struct arena *arena, struct il_graph *graph, uint32_t index)
{
    const struct il_clause *clause = &graph->method->body.clauses[index];
    uint32_t start = clause->try_offset, handler = clause->handler_offset;
    enum il_region_kind kind =
        clause->flags & (IL_CLAUSE_FINALLY | IL_CLAUSE_FAULT) ? IL_REGION_FINALLY : IL_REGION_CATCH;
    return add_region(arena, graph, IL_REGION_TRY, index, start, (uint64_t)start + clause->try_length) &&
           add_region(arena, graph, kind, index, handler, (uint64_t)handler + clause->handler_length) &&
           (!(clause->flags & IL_CLAUSE_FILTER) ||
            add_region(arena, graph, IL_REGION_FILTER, index, clause->token_or_filter_offset, handler));
}

// Outer regions come before those inside them.
static int compare_regions(const void *left, const void *right)
{
    const struct il_region *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(b->clause, a->clause);
}

static bool nest_regions(struct il_graph *graph, struct error *error)
{
    if (!graph->regions.count)
        return true;
    vector_sort(&graph->regions, compare_regions);
    struct il_region *open = NULL, *next = graph->regions.items, *last = next + graph->regions.count;
    for (struct il_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        while (open && open->end <= node->start)
            open = open->parent;
        for (; next < last && next->start == node->start; open = next++) {
            if (open && next->end > open->end)
                return fail(error, "IL_%04x: EH regions overlap", node->start);
            next->parent = open;
        }
        node->region = open;
    }
    return true;
}

bool il_graph_build(struct arena *arena, const struct il_method *method, struct il_graph *graph, struct error *error)
{
    const struct il_body *body = &method->body;
    if (body->size > MOST_BYTES || body->clause_count > MOST_CLAUSES)
        return fail(error, "the method has more than %d bytes of IL or %d EH clauses", MOST_BYTES, MOST_CLAUSES);
    *graph = (struct il_graph){method, arena_new(arena, struct il_node, body->size + 1),
                               .at = arena_new(arena, struct il_node *, body->size + 1)};
    if (!decode_nodes(graph, error) || !mark_targets(graph, error))
        return false;
    for (uint32_t i = 0; i < body->clause_count; i++)
        if (!add_clause(arena, graph, i))
            return fail(error, "EH clause %u: a region is empty or does not lie between instructions", i);
    return nest_regions(graph, error);
}

struct tracer {
    struct arena *arena;
    struct il_graph *graph;
    VECTOR(struct il_node *) pending;
    struct error *error;
};

// A node is visited at most twice: once with its depth unknown, and once with it known.
static bool reach(struct tracer *tracer, struct il_node *node, int32_t depth)
{
    if (node->depth >= 0)
        return depth < 0 || depth == node->depth ||
               fail(tracer->error, "IL_%04x: reached with stack depths %d and %d", node->start, node->depth, depth);
    if (depth > node->depth && node->instruction.opcode) {
        node->depth = depth;
        arena_push(tracer->arena, &tracer->pending, node);
    }
    return true;
}

static bool reach_handlers(struct tracer *tracer, const struct il_node *node)
{
    struct il_graph *graph = tracer->graph;
    for (struct il_region *region = node->region; region && !region->is_reached; region = region->parent) {
        region->is_reached = true;
        if (region->kind != IL_REGION_TRY)
            continue;
        const struct il_clause *clause = &graph->method->body.clauses[region->clause];
        bool has_exception = !(clause->flags & (IL_CLAUSE_FINALLY | IL_CLAUSE_FAULT));
        if (!reach(tracer, graph->at[clause->handler_offset], has_exception) ||
            ((clause->flags & IL_CLAUSE_FILTER) && !reach(tracer, graph->at[clause->token_or_filter_offset], 1)))
            return false;
    }
    return true;
}

static bool visit(struct tracer *tracer, struct il_node *node)
{
    int32_t depth = IL_DEPTH_UNKNOWN;
    if (node->depth >= 0 && node->has_effect) {
        if ((uint32_t)node->depth < MAX(node->effect.pops, node->instruction.code == IL_DUP))
            return fail(tracer->error, "IL_%04x: too few values are on the stack", node->start);
        depth = node->depth - (int32_t)node->effect.pops + (node->effect.result != IL_VOID);
        if (depth > DEEPEST_STACK)
            return fail(tracer->error, "IL_%04x: too many values are on the stack", node->start);
    }
    if (node->instruction.opcode->flow == IL_FLOW_LEAVE)
        depth = 0;
    for (uint32_t i = 0; i < node->instruction.target_count; i++)
        if (!reach(tracer, il_graph_target(tracer->graph, node, i), depth))
            return false;
    return reach_handlers(tracer, node) && (!il_falls_through(node) || reach(tracer, node + 1, depth));
}

bool il_graph_trace(struct arena *arena, struct il_graph *graph, struct error *error)
{
    struct tracer tracer = {arena, graph, .error = error};
    bool fine = reach(&tracer, graph->nodes, 0) && reach(&tracer, graph->at[graph->method->osr_entry], 0);
    while (fine && tracer.pending.count)
        fine = visit(&tracer, tracer.pending.items[--tracer.pending.count]);
    return fine;
}
