// The rules for one output: edges lie between instructions, tables are in order, and regions nest.
#include "diff/debug/side.h"

#include "diff/listing/machine.h"
#include "diff/listing/render.h"

enum {
    CONTEXT_LINES = 3,
    MOST_EXCERPTS = 20,
};

// NULL where the code cannot be listed.
static const struct listing *listing_for(struct checked_side *side)
{
    struct error error;
    if (!side->listing)
        side->listing = listing_of(side->output, side->check->addresses, side->check->arena, &error);
    return side->listing;
}

static void append_excerpt(struct buffer *out, struct checked_side *side, uint32_t offset, uint32_t rows_after)
{
    const struct listing *listing = listing_for(side);
    if (!listing || !listing->code_size)
        return;
    uint32_t at = listing_find(listing, MIN(offset, listing->code_size - 1));
    at = side->alignment ? side->alignment->row_of[side->number][at] : at;
    size_t first = at - MIN(at, CONTEXT_LINES);
    size_t end = (size_t)at + rows_after + CONTEXT_LINES;
    if (side->alignment)
        render_rows(out, side->alignment, first, end);
    else
        render_instructions(out, listing, first, end);
}

void report_edge(struct checked_side *side, const struct edge *edge, const char *complaint, uint32_t offset,
                 uint32_t rows_after)
{
    struct debug_check *check = side->check;
    struct buffer text = {0};
    edge_describe(&text, side->output, edge, check->methods);
    const char *line = arena_printf(check->arena, "%s %s", buffer_string(&text), complaint);
    text.size = 0;
    if (check->findings.count < MOST_EXCERPTS)
        append_excerpt(&text, side, offset, rows_after);
    arena_push(check->arena, &check->findings,
               (struct debug_finding){line, arena_string(check->arena, buffer_string(&text))});
    buffer_free(&text);
}

static const char *which_side(const struct checked_side *side)
{
    return !side->alignment ? "" : side->number ? " in the diff" : " in the base";
}

static void complain(struct checked_side *side, const struct edge *edge, const char *complaint)
{
    report_edge(side, edge,
                arena_printf(side->check->arena, "%s, at %04x%s", complaint, edge->offset, which_side(side)),
                edge->offset, 0);
}

static void find_starts(struct checked_side *side)
{
    const struct output *output = side->output;
    side->code_size = output_size(output, BLOCK_HOT_CODE) + output_size(output, BLOCK_COLD_CODE);
    side->starts = arena_new(side->check->arena, uint32_t, (size_t)side->code_size + 1);
    uint32_t count = 0;
    if (side->listing) {
        vector_each (instruction, &side->listing->code)
            side->starts[instruction->offset] = ++count;
    } else {
        const struct machine *machine = machine_of(output->target.architecture);
        uint32_t *starts = side->starts;
        for (size_t i = 0; machine && i < output->blocks.count && output->blocks.items[i].role != BLOCK_DATA; i++) {
            const struct block *block = &output->blocks.items[i];
            for (uint32_t at = 0; at < block->size; at += machine->length(block->bytes + at, block->size - at))
                starts[at] = ++count;
            starts += block->size;
        }
    }
    side->starts[side->code_size] = count + 1;
}

// After bytes that are no instruction, where the next one starts is a guess.
static bool starts_are_certain(struct checked_side *side)
{
    const struct listing *listing = listing_for(side);
    return listing && (!listing->undecoded_bytes || target_info_of(side->output->target)->fixed_length);
}

static void check_inline_node(struct checked_side *side, const struct edge *edge)
{
    uint32_t node = side->output->rich_mappings.items[edge->index].inline_node;
    if (node && node >= side->output->inline_tree.count)
        complain(side, edge, "names no node of the inline tree");
    else if (node && side->edges.parents[node] == NO_PARENT) // .NET 8 ends a list of siblings early.
        side->not_checked++;
}

static void check_edge(struct checked_side *side, const struct edge *edge)
{
    bool is_point = edge->kind == RANGE_BOUNDARY || edge->kind == RANGE_SCOPE;
    const struct edge *before = edge->is_end || (is_point && edge->index) ? edge - 1 : edge;
    if (edge->offset > side->code_size)
        complain(side, edge, "lies past the end of the code");
    else if (!side->starts[edge->offset] && !starts_are_certain(side))
        side->not_checked++;
    else if (!side->starts[edge->offset])
        complain(side, edge, "lies inside an instruction");
    else if (edge->offset < before->offset && before->offset <= side->code_size)
        complain(side, edge, is_point ? "is out of order" : "lies before its start");
    else if (edge->kind == RANGE_SCOPE)
        check_inline_node(side, edge);
}

struct region {
    const struct edge *start; // Its end is the next edge.
    size_t parent;            // 1 + the index of the region that holds it, or 0.
};

// A region comes before all that it holds.
static int compare_regions(const void *left, const void *right)
{
    const struct edge *a = ((const struct region *)left)->start;
    const struct edge *b = ((const struct region *)right)->start;
    if (a[0].offset != b[0].offset)
        return a[0].offset < b[0].offset ? -1 : 1;
    if (a[1].offset != b[1].offset)
        return a[1].offset > b[1].offset ? -1 : 1;
    return (a > b) - (a < b);
}

static void report_overlap(struct checked_side *side, const struct edge *start, const struct edge *outer)
{
    struct buffer text = {0};
    buffer_text(&text, "comes before ");
    edge_describe(&text, side->output, outer + 1, side->check->methods);
    buffer_text(&text, start->kind == RANGE_UNWIND ? ", so they overlap" : ", so they do not nest");
    complain(side, start, buffer_string(&text));
    buffer_free(&text);
}

// Regions of EH nest or lie apart. Those of unwind information lie apart.
static void check_regions(struct checked_side *side, bool unwind)
{
    struct {
        struct region *items;
        size_t count, capacity;
    } regions = {0};
    vector_each (edge, &side->edges)
        if (edge->kind >= RANGE_TRY && (edge->kind == RANGE_UNWIND) == unwind && !edge->is_end &&
            edge[0].offset < edge[1].offset)
            arena_push(side->check->arena, &regions, (struct region){edge, 0});
    if (regions.count > 1)
        qsort(regions.items, regions.count, sizeof *regions.items, compare_regions);
    for (size_t i = 0, open = 0; i < regions.count; open = ++i) {
        const struct edge *start = regions.items[i].start;
        while (open && regions.items[open - 1].start[1].offset <= start->offset)
            open = regions.items[open - 1].parent;
        regions.items[i].parent = open;
        if (open && (unwind || regions.items[open - 1].start[1].offset < start[1].offset))
            report_overlap(side, start, regions.items[open - 1].start);
    }
}

void check_side(struct checked_side *side)
{
    struct debug_check *check = side->check;
    side->edges = edges_of(side->output, check->arena);
    find_starts(side);
    vector_each (edge, &side->edges)
        check_edge(side, edge);
    if (!side->edges.tree_is_sound)
        arena_push(check->arena, &check->findings,
                   (struct debug_finding){
                       arena_printf(check->arena, "the inline scopes do not nest%s: their nodes do not form a tree",
                                    which_side(side)),
                       ""});
    if (side->output->eh_clauses.count)
        check_regions(side, false);
    if (side->output->unwind_infos.count > 1)
        check_regions(side, true);
}

void debug_check_output(struct debug_check *check, const struct output *output)
{
    struct checked_side side = {.check = check, .output = output};
    check_side(&side);
    check->checked += (uint32_t)side.edges.count - side.not_checked;
    check->not_checked += side.not_checked;
}
