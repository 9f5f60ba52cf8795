// The rules for one output: endpoints lie between instructions, tables are in order, and regions nest.
#include "diff/debug/internal.h"

#include "diff/listing/machine.h"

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
        render_rows(out, side->alignment, first, end, side->check->arena);
    else
        render_code(out, listing, first, end, true);
}

void report_endpoint(struct checked_side *side, const struct endpoint *endpoint, const char *problem, uint32_t offset,
                     uint32_t rows_after)
{
    struct debug_check *check = side->check;
    struct buffer text = {0};
    endpoint_describe(&text, side->output, endpoint, check->methods);
    const char *line = arena_printf(check->arena, "%s %s", buffer_string(&text), problem);
    text.size = 0;
    if (check->findings.count < MOST_EXCERPTS)
        append_excerpt(&text, side, offset, rows_after);
    arena_push(check->arena, &check->findings, (struct debug_finding){line, arena_take(check->arena, &text)});
}

static const char *which_side(const struct checked_side *side)
{
    return !side->alignment ? "" : side->number ? " in the diff" : " in the base";
}

static void report_invalid(struct checked_side *side, const struct endpoint *endpoint, const char *problem)
{
    report_endpoint(side, endpoint,
                    arena_printf(side->check->arena, "%s, at %04x%s", problem, endpoint->offset, which_side(side)),
                    endpoint->offset, 0);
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

static void check_inline_node(struct checked_side *side, const struct endpoint *endpoint)
{
    uint32_t node = side->output->rich_mappings.items[endpoint->index].inline_node;
    if (node && node >= side->output->inline_tree.count)
        report_invalid(side, endpoint, "names no node of the inline tree");
    else if (node && side->endpoints.parents[node] == NO_PARENT) // .NET 8 ends a list of siblings early.
        side->not_checked++;
}

static void check_endpoint(struct checked_side *side, const struct endpoint *endpoint)
{
    bool is_point = endpoint->kind == RANGE_BOUNDARY || endpoint->kind == RANGE_SCOPE;
    const struct endpoint *before = endpoint->is_end || (is_point && endpoint->index) ? endpoint - 1 : endpoint;
    if (endpoint->offset > side->code_size)
        report_invalid(side, endpoint, "lies past the end of the code");
    else if (!side->starts[endpoint->offset] && !starts_are_certain(side))
        side->not_checked++;
    else if (!side->starts[endpoint->offset])
        report_invalid(side, endpoint, "lies inside an instruction");
    else if (endpoint->offset < before->offset && before->offset <= side->code_size)
        report_invalid(side, endpoint, is_point ? "is out of order" : "lies before its start");
    else if (endpoint->kind == RANGE_SCOPE)
        check_inline_node(side, endpoint);
}

struct region {
    const struct endpoint *start; // Its end is the next endpoint.
    size_t parent;                // 1 + the index of the region that holds it, or 0.
};

// A region comes before all that it holds.
static int compare_regions(const void *left, const void *right)
{
    const struct endpoint *a = ((const struct region *)left)->start;
    const struct endpoint *b = ((const struct region *)right)->start;
    if (a[0].offset != b[0].offset)
        return COMPARE(a[0].offset, b[0].offset);
    if (a[1].offset != b[1].offset)
        return COMPARE(b[1].offset, a[1].offset);
    return COMPARE(a, b);
}

static void report_overlap(struct checked_side *side, const struct endpoint *start, const struct endpoint *outer)
{
    LOCAL_BUFFER(text);
    buffer_text(&text, "comes before ");
    endpoint_describe(&text, side->output, outer + 1, side->check->methods);
    buffer_text(&text, start->kind == RANGE_UNWIND ? ", so they overlap" : ", so they do not nest");
    report_invalid(side, start, buffer_string(&text));
}

// Regions of EH nest or lie apart. Those of unwind information lie apart.
static void check_regions(struct checked_side *side, bool unwind)
{
    VECTOR(struct region) regions = {0};
    vector_each (endpoint, &side->endpoints)
        if (endpoint->kind >= RANGE_TRY && (endpoint->kind == RANGE_UNWIND) == unwind && !endpoint->is_end &&
            endpoint[0].offset < endpoint[1].offset)
            arena_push(side->check->arena, &regions, (struct region){endpoint, 0});
    vector_sort(&regions, compare_regions);
    for (size_t i = 0, open = 0; i < regions.count; open = ++i) {
        const struct endpoint *start = regions.items[i].start;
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
    side->endpoints = endpoints_of(side->output, check->arena);
    find_starts(side);
    vector_each (endpoint, &side->endpoints)
        check_endpoint(side, endpoint);
    if (!side->endpoints.tree_is_valid)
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
    check->checked += (uint32_t)side.endpoints.count - side.not_checked;
    check->not_checked += side.not_checked;
}
