// Lists and describes endpoints. An inline node is identified by the chain of calls that leads to it, since its number
// changes with any other inline.
#include "diff/debug/internal.h"

#include "support/escape.h"

#include <inttypes.h>

// Sets the parents, and gives each node's identity.
static const uint64_t *walk_tree(const struct output *output, struct endpoints *endpoints, struct arena *arena)
{
    const struct inline_node *nodes = output->inline_tree.items;
    size_t count = output->inline_tree.count;
    uint64_t *identities = arena_new(arena, uint64_t, count);
    uint32_t *reached = arena_new(arena, uint32_t, count);
    size_t reached_count = count != 0;
    endpoints->parents = memset(arena_new(arena, uint32_t, count), 0xff, count * sizeof(uint32_t));
    endpoints->tree_is_valid = !count || !nodes[0].sibling;
    for (size_t i = 0; i < reached_count; i++) {
        uint32_t parent = reached[i];
        uint32_t child = nodes[parent].child;
        for (; child && child < count && endpoints->parents[child] == NO_PARENT; child = nodes[child].sibling) {
            endpoints->parents[child] = parent;
            identities[child] = hash_word(hash_word(identities[parent], nodes[child].method), nodes[child].il_offset);
            reached[reached_count++] = child;
        }
        endpoints->tree_is_valid &= !child;
    }
    return identities;
}

static void add_start(struct endpoints *endpoints, enum range_kind kind, size_t index, uint32_t offset,
                      uint64_t identity)
{
    endpoints->items[endpoints->count++] =
        (struct endpoint){kind, (uint32_t)index, offset, false, hash_word(hash_word(0, kind), identity)};
}

static void add_end(struct endpoints *endpoints, uint32_t offset)
{
    const struct endpoint *start = &endpoints->items[endpoints->count - 1];
    endpoints->items[endpoints->count++] = (struct endpoint){start->kind, start->index, offset, true, ~start->identity};
}

static void add_debug_endpoints(struct endpoints *endpoints, const struct output *output,
                                const uint64_t *node_identities)
{
    for (size_t i = 0; i < output->boundaries.count; i++) {
        const struct boundary *boundary = &output->boundaries.items[i];
        add_start(endpoints, RANGE_BOUNDARY, i, boundary->native_offset,
                  hash_word(hash_word(0, boundary->il_offset), boundary->source));
    }
    for (size_t i = 0; i < output->rich_mappings.count; i++) {
        const struct rich_mapping *mapping = &output->rich_mappings.items[i];
        uint64_t node = mapping->inline_node < output->inline_tree.count ? node_identities[mapping->inline_node] : 0;
        add_start(endpoints, RANGE_SCOPE, i, mapping->native_offset,
                  hash_word(hash_word(node, mapping->il_offset), mapping->source));
    }
    for (size_t i = 0; i < output->variables.count; i++) {
        const struct variable_range *variable = &output->variables.items[i];
        add_start(endpoints, RANGE_VARIABLE, i, variable->start, variable->number);
        // The JIT reports an empty range of an argument as one byte long, whatever the length of the instruction.
        add_end(endpoints, variable->end == variable->start + 1 ? variable->start : variable->end);
    }
}

// A clause or a funclet has no name but its position, which means the same only in a table of the same length.
static void add_runtime_endpoints(struct endpoints *endpoints, const struct output *output)
{
    for (size_t i = 0; i < output->eh_clauses.count; i++) {
        const struct eh_clause *clause = &output->eh_clauses.items[i];
        uint64_t identity = hash_word(hash_word(hash_word(0, i), output->eh_clauses.count), clause->flags);
        add_start(endpoints, RANGE_TRY, i, clause->try_start, identity);
        add_end(endpoints, clause->try_end);
        add_start(endpoints, RANGE_HANDLER, i, clause->handler_start, identity);
        add_end(endpoints, clause->handler_end);
        if (clause->flags & EH_CLAUSE_FILTER) {
            add_start(endpoints, RANGE_FILTER, i, clause->token_or_filter, identity);
            add_end(endpoints, clause->handler_start);
        }
    }
    uint32_t hot_size = output_size(output, BLOCK_HOT_CODE);
    for (size_t i = 0; i < output->unwind_infos.count; i++) {
        const struct unwind_info *info = &output->unwind_infos.items[i];
        uint32_t origin = info->cold ? hot_size : 0;
        add_start(endpoints, RANGE_UNWIND, i, origin + info->start,
                  hash_word(hash_word(hash_word(hash_word(0, i), output->unwind_infos.count), info->kind), info->cold));
        add_end(endpoints, origin + info->end);
    }
}

struct endpoints endpoints_of(const struct output *output, struct arena *arena)
{
    size_t most = output->boundaries.count + output->rich_mappings.count +
                  2 * (output->variables.count + 3 * output->eh_clauses.count + output->unwind_infos.count);
    struct endpoints endpoints = {.items = arena_new(arena, struct endpoint, most)};
    add_debug_endpoints(&endpoints, output, walk_tree(output, &endpoints, arena));
    add_runtime_endpoints(&endpoints, output);
    return endpoints;
}

void method_describe(struct buffer *out, uint64_t method, struct address_namer namer)
{
    const char *name = namer.name_of ? namer.name_of(namer.state, method) : NULL;
    if (name)
        escape_line(out, name);
    else
        buffer_printf(out, "method 0x%" PRIx64, method);
}

void il_offset_describe(struct buffer *out, const struct output *output, uint32_t il_offset, uint32_t node,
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

void endpoint_describe(struct buffer *out, const struct output *output, const struct endpoint *endpoint,
                       struct address_namer namer)
{
    static const char *const names[] = {
        [RANGE_TRY] = "the try of EH clause",
        [RANGE_HANDLER] = "the handler of EH clause",
        [RANGE_FILTER] = "the filter of EH clause",
        [RANGE_UNWIND] = "unwind range",
    };
    if (endpoint->kind == RANGE_BOUNDARY) {
        buffer_text(out, "the boundary of ");
        append_il_offset(out, output->boundaries.items[endpoint->index].il_offset);
        return;
    }
    if (endpoint->kind == RANGE_SCOPE) {
        const struct rich_mapping *mapping = &output->rich_mappings.items[endpoint->index];
        buffer_text(out, "the inline scope at ");
        il_offset_describe(out, output, mapping->il_offset, mapping->inline_node, namer);
        return;
    }
    const struct endpoint *start = endpoint - endpoint->is_end;
    buffer_text(out, endpoint->is_end ? "the end of " : "the start of ");
    if (endpoint->kind == RANGE_VARIABLE) {
        const struct variable_range *variable = &output->variables.items[endpoint->index];
        append_variable_name(out, variable->number);
        buffer_printf(out, " (%04x..%04x)", variable->start, variable->end);
    } else {
        buffer_printf(out, "%s %u (%04x..%04x)", names[endpoint->kind], endpoint->index, start[0].offset,
                      start[1].offset);
    }
}
