// An inline node is identified by the chain of calls that leads to it, since its number changes with any other inline.
#include "diff/debug/edges.h"

#include "diff/listing/lister.h"
#include "diff/listing/tables.h"
#include "support/escape.h"

#include <inttypes.h>

// Sets the parents, and gives each node's identity.
static const uint64_t *walk_tree(const struct output *output, struct edges *edges, struct arena *arena)
{
    const struct inline_node *nodes = output->inline_tree.items;
    size_t count = output->inline_tree.count;
    uint64_t *identities = arena_new(arena, uint64_t, count);
    uint32_t *reached = arena_new(arena, uint32_t, count);
    size_t reached_count = count != 0;
    edges->parents = memset(arena_new(arena, uint32_t, count), 0xff, count * sizeof(uint32_t));
    edges->tree_is_sound = !count || !nodes[0].sibling;
    for (size_t i = 0; i < reached_count; i++) {
        uint32_t parent = reached[i];
        uint32_t child = nodes[parent].child;
        for (; child && child < count && edges->parents[child] == NO_PARENT; child = nodes[child].sibling) {
            edges->parents[child] = parent;
            identities[child] = mix(mix(identities[parent], nodes[child].method), nodes[child].il_offset);
            reached[reached_count++] = child;
        }
        edges->tree_is_sound &= !child;
    }
    return identities;
}

static void add_start(struct edges *edges, enum range_kind kind, size_t index, uint32_t offset, uint64_t identity)
{
    edges->items[edges->count++] = (struct edge){kind, (uint32_t)index, offset, false, mix(mix(0, kind), identity)};
}

static void add_end(struct edges *edges, uint32_t offset)
{
    const struct edge *start = &edges->items[edges->count - 1];
    edges->items[edges->count++] = (struct edge){start->kind, start->index, offset, true, ~start->identity};
}

static void add_debug_edges(struct edges *edges, const struct output *output, const uint64_t *node_identities)
{
    for (size_t i = 0; i < output->boundaries.count; i++) {
        const struct boundary *boundary = &output->boundaries.items[i];
        add_start(edges, RANGE_BOUNDARY, i, boundary->native_offset,
                  mix(mix(0, boundary->il_offset), boundary->source));
    }
    for (size_t i = 0; i < output->rich_mappings.count; i++) {
        const struct rich_mapping *mapping = &output->rich_mappings.items[i];
        uint64_t node = mapping->inline_node < output->inline_tree.count ? node_identities[mapping->inline_node] : 0;
        add_start(edges, RANGE_SCOPE, i, mapping->native_offset, mix(mix(node, mapping->il_offset), mapping->source));
    }
    for (size_t i = 0; i < output->variables.count; i++) {
        const struct variable_range *variable = &output->variables.items[i];
        add_start(edges, RANGE_VARIABLE, i, variable->start, variable->number);
        // The JIT reports an empty range of an argument as one byte long, whatever the length of the instruction.
        add_end(edges, variable->end == variable->start + 1 ? variable->start : variable->end);
    }
}

// A clause or a funclet has no name but its position, which means the same only in a table of the same length.
static void add_runtime_edges(struct edges *edges, const struct output *output)
{
    for (size_t i = 0; i < output->eh_clauses.count; i++) {
        const struct eh_clause *clause = &output->eh_clauses.items[i];
        uint64_t identity = mix(mix(mix(0, i), output->eh_clauses.count), clause->flags);
        add_start(edges, RANGE_TRY, i, clause->try_start, identity);
        add_end(edges, clause->try_end);
        add_start(edges, RANGE_HANDLER, i, clause->handler_start, identity);
        add_end(edges, clause->handler_end);
        if (clause->flags & EH_CLAUSE_FILTER) {
            add_start(edges, RANGE_FILTER, i, clause->token_or_filter, identity);
            add_end(edges, clause->handler_start);
        }
    }
    uint32_t hot_size = output_size(output, BLOCK_HOT_CODE);
    for (size_t i = 0; i < output->unwind_infos.count; i++) {
        const struct unwind_info *info = &output->unwind_infos.items[i];
        uint32_t origin = info->cold ? hot_size : 0;
        add_start(edges, RANGE_UNWIND, i, origin + info->start,
                  mix(mix(mix(mix(0, i), output->unwind_infos.count), info->kind), info->cold));
        add_end(edges, origin + info->end);
    }
}

struct edges edges_of(const struct output *output, struct arena *arena)
{
    size_t most = output->boundaries.count + output->rich_mappings.count +
                  2 * (output->variables.count + 3 * output->eh_clauses.count + output->unwind_infos.count);
    struct edges edges = {.items = arena_new(arena, struct edge, most)};
    add_debug_edges(&edges, output, walk_tree(output, &edges, arena));
    add_runtime_edges(&edges, output);
    return edges;
}

void method_describe(struct buffer *out, uint64_t method, struct address_namer namer)
{
    const char *name = namer.name_of ? namer.name_of(namer.context, method) : NULL;
    if (name)
        escape_line(out, name);
    else
        buffer_printf(out, "method 0x%" PRIx64, method);
}

void il_place_describe(struct buffer *out, const struct output *output, uint32_t il_offset, uint32_t node,
                       struct address_namer namer)
{
    append_il_offset(out, il_offset);
    if (!node)
        return;
    buffer_text(out, " of ");
    if (node < output->inline_tree.count)
        method_describe(out, output->inline_tree.items[node].method, namer);
    else
        buffer_printf(out, "inline node %u", node);
}

void edge_describe(struct buffer *out, const struct output *output, const struct edge *edge, struct address_namer namer)
{
    static const char *const names[] = {
        [RANGE_TRY] = "the try of EH clause",
        [RANGE_HANDLER] = "the handler of EH clause",
        [RANGE_FILTER] = "the filter of EH clause",
        [RANGE_UNWIND] = "unwind range",
    };
    if (edge->kind == RANGE_BOUNDARY) {
        buffer_text(out, "the boundary of ");
        append_il_offset(out, output->boundaries.items[edge->index].il_offset);
        return;
    }
    if (edge->kind == RANGE_SCOPE) {
        const struct rich_mapping *mapping = &output->rich_mappings.items[edge->index];
        buffer_text(out, "the inline scope at ");
        il_place_describe(out, output, mapping->il_offset, mapping->inline_node, namer);
        return;
    }
    const struct edge *start = edge - edge->is_end;
    buffer_text(out, edge->is_end ? "the end of " : "the start of ");
    if (edge->kind == RANGE_VARIABLE) {
        const struct variable_range *variable = &output->variables.items[edge->index];
        append_variable_name(out, variable->number);
        buffer_printf(out, " (%04x..%04x)", variable->start, variable->end);
    } else {
        buffer_printf(out, "%s %u (%04x..%04x)", names[edge->kind], edge->index, start[0].offset, start[1].offset);
    }
}
