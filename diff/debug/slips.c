// Whether edges have followed their instructions from the base to the diff.
//
// A row is *firm* where its instruction is unchanged and no other pairing is as good. An edge's *rank* is the number of
// firm rows before it, so two edges of one rank have the same unchanged instructions on either side of them. An edge
// that has a twin of its rank has followed its code. One whose twin has another rank has crossed an instruction.
#include "diff/debug/side.h"

enum {
    MOST_CROSSED = 16,
    LONGEST_BLOCK = 256, // Rows.
    MARGIN = 2,          // Alike instructions around a slip, without which the pairing may be a coincidence.
};

struct placed_edge {
    const struct edge *edge;
    uint32_t row; // Of the instruction after it; the count of rows at the end of the code.
    uint32_t rank;
};

struct placed_edges {
    struct placed_edge *items;
    size_t count;
};

struct comparison {
    const struct alignment *alignment;
    struct checked_side sides[2];
    uint32_t *ranks; // By row, and one more.
    uint32_t checked;
};

static bool is_firm(const struct aligned_row *row)
{
    return row->kind == ROW_SAME && !row->ambiguous && row->base->kind == INSTRUCTION_DECODED;
}

static int compare_placed(const void *left, const void *right)
{
    const struct placed_edge *a = left;
    const struct placed_edge *b = right;
    if (a->edge->identity != b->edge->identity)
        return compare_numbers(a->edge->identity, b->edge->identity);
    return a->row != b->row ? compare_numbers(a->row, b->row) : (a->edge > b->edge) - (a->edge < b->edge);
}

// By identity and then by place. Leaves out those that lie on no instruction.
static struct placed_edges place_edges(const struct comparison *comparison, const struct checked_side *side)
{
    const struct alignment *alignment = comparison->alignment;
    struct placed_edges placed = {arena_new(side->check->arena, struct placed_edge, side->edges.count), 0};
    vector_each (edge, &side->edges) {
        if (!starts_instruction(side, edge->offset))
            continue;
        uint32_t row = edge->offset == side->code_size
                           ? (uint32_t)alignment->code.count
                           : alignment->row_of[side->number][side->starts[edge->offset] - 1];
        placed.items[placed.count++] = (struct placed_edge){edge, row, comparison->ranks[row]};
    }
    qsort(placed.items, placed.count, sizeof *placed.items, compare_placed);
    return placed;
}

// The start and the end of the code count as firm.
static bool touches_firm_row(const struct comparison *comparison, const struct placed_edge *placed)
{
    const struct rows *rows = &comparison->alignment->code;
    if (!placed->edge->offset || placed->row == rows->count || is_firm(&rows->items[placed->row]))
        return true;
    return is_firm(alignment_row_at(comparison->alignment, 0, placed->edge->offset - 1));
}

static bool same_location(const struct comparison *comparison, const struct edge *base, const struct edge *diff)
{
    if (base->kind != RANGE_VARIABLE)
        return true;
    const struct variable_range *a = &comparison->sides[0].output->variables.items[base->index];
    const struct variable_range *b = &comparison->sides[1].output->variables.items[diff->index];
    return a->location_kind == b->location_kind && memcmp(a->location, b->location, sizeof a->location) == 0;
}

// Whether the rows from `first` up to `end`, and those around them, are surely the same code.
static bool is_same_code(const struct rows *rows, size_t first, size_t end)
{
    for (size_t i = first - MIN(first, MARGIN); i < MIN(end + MARGIN, rows->count); i++) {
        const struct aligned_row *row = &rows->items[i];
        if (!row->base || !row->diff || row->ambiguous || row->base->kind != INSTRUCTION_DECODED ||
            row->base->likeness.without_registers != row->diff->likeness.without_registers ||
            row->base->likeness.without_values != row->diff->likeness.without_values)
            return false;
    }
    return true;
}

// Whether the edge has moved just as far as some instruction before it in its block, as if nothing had changed size
// since.
static bool has_stale_shift(const struct rows *rows, const struct placed_edge *base, const struct placed_edge *diff)
{
    for (size_t i = base->row; i > base->row - MIN(base->row, LONGEST_BLOCK); i--) {
        if (i < rows->count && rows->items[i].base && rows->items[i].base->label)
            return false;
        const struct aligned_row *row = &rows->items[i - 1];
        if (row->base && row->diff && row->diff->offset - row->base->offset == diff->edge->offset - base->edge->offset)
            return true;
    }
    return false;
}

// An edge that has gone past its neighbour for no such reason is a choice of the JIT's: another variable now holds the
// value, or another statement does the work.
static void judge_pair(struct comparison *comparison, const struct placed_edge *base, const struct placed_edge *diff)
{
    const struct rows *rows = &comparison->alignment->code;
    uint32_t first = MIN(base->row, diff->row);
    uint32_t crossed = MAX(base->row, diff->row) - first;
    if (base->rank == diff->rank || crossed > MOST_CROSSED || !same_location(comparison, base->edge, diff->edge) ||
        !is_same_code(rows, first, first + crossed) || (crossed > 1 && !has_stale_shift(rows, base, diff)))
        return;
    comparison->checked++;
    struct checked_side *side = &comparison->sides[1];
    uint32_t expected = base->row < rows->count ? rows->items[base->row].diff->offset : side->code_size;
    const char *complaint =
        arena_printf(side->check->arena,
                     "has slipped %u instruction%s %s: %04x in the base is %04x in the diff, but it lies at %04x",
                     crossed, crossed == 1 ? "" : "s", diff->row < base->row ? "back" : "on", base->edge->offset,
                     expected, diff->edge->offset);
    side->check->slips++;
    report_edge(side, diff->edge, complaint, MIN(expected, diff->edge->offset), crossed);
}

// All of these have one identity. Those without a twin of their rank pair up in order, if none is left over.
static void compare_group(struct comparison *comparison, struct placed_edges base, struct placed_edges diff)
{
    size_t base_left = 0, diff_left = 0;
    for (size_t x = 0, y = 0; x < base.count || y < diff.count;) {
        if (y == diff.count || (x < base.count && base.items[x].rank < diff.items[y].rank)) {
            base.items[base_left++] = base.items[x++];
        } else if (x == base.count || diff.items[y].rank < base.items[x].rank) {
            diff.items[diff_left++] = diff.items[y++];
        } else {
            comparison->checked += touches_firm_row(comparison, &base.items[x++]);
            y++;
        }
    }
    for (size_t i = 0; base_left == diff_left && i < base_left; i++)
        judge_pair(comparison, &base.items[i], &diff.items[i]);
}

// Takes the edges of that identity from the front, after dropping any that sort before them.
static struct placed_edges take_group(struct placed_edges *rest, uint64_t identity)
{
    for (; rest->count && rest->items->edge->identity < identity; rest->count--)
        rest->items++;
    struct placed_edges group = {rest->items, 0};
    for (; rest->count && rest->items->edge->identity == identity; rest->count--, rest->items++)
        group.count++;
    return group;
}

void debug_check_alignment(struct debug_check *check, const struct alignment *alignment)
{
    const struct rows *rows = &alignment->code;
    struct comparison comparison = {.alignment = alignment,
                                    .ranks = arena_new(check->arena, uint32_t, rows->count + 1)};
    for (size_t i = 0; i < rows->count; i++)
        comparison.ranks[i + 1] = comparison.ranks[i] + is_firm(&rows->items[i]);
    struct placed_edges placed[2];
    for (unsigned number = 0; number < 2; number++) {
        const struct listing *listing = alignment->sides[number];
        struct checked_side *side = &comparison.sides[number];
        *side = (struct checked_side){
            .check = check, .output = listing->output, .listing = listing, .alignment = alignment, .number = number};
        check_side(side);
        placed[number] = place_edges(&comparison, side);
    }
    while (placed[0].count) {
        uint64_t identity = placed[0].items->edge->identity;
        compare_group(&comparison, take_group(&placed[0], identity), take_group(&placed[1], identity));
    }
    check->checked += comparison.checked;
    check->not_checked += (uint32_t)comparison.sides[0].edges.count - comparison.checked;
}
