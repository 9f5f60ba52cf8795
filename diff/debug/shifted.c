// Finds shifted endpoints: those that did not move with their instructions from the base to the diff.
//
// A row is *stable* where its instruction is unchanged and no other pairing is as good. An endpoint's *rank* is the
// number of stable rows before it, so two endpoints of one rank have the same unchanged instructions around them. An
// endpoint whose counterpart has the same rank has moved with its code; otherwise it has crossed an instruction.
#include "diff/debug/internal.h"

enum {
    MOST_CROSSED = 16,
    LONGEST_BLOCK = 256, // Rows.
    MARGIN = 2,          // Equal instructions around a shift, without which the pairing may be a coincidence.
};

struct aligned_endpoint {
    const struct endpoint *endpoint;
    uint32_t row; // Of the instruction after it; the count of rows at the end of the code.
    uint32_t rank;
};

struct aligned_endpoints {
    struct aligned_endpoint *items;
    size_t count;
};

struct comparison {
    const struct alignment *alignment;
    struct checked_side sides[2];
    uint32_t *ranks; // By row, and one more.
    uint32_t checked;
};

static bool is_stable(const struct aligned_row *row)
{
    return row->kind == ALIGNED_SAME && !row->ambiguous && row->base->kind == INSTRUCTION_DECODED;
}

static int compare_aligned(const void *left, const void *right)
{
    const struct aligned_endpoint *a = left;
    const struct aligned_endpoint *b = right;
    if (a->endpoint->identity != b->endpoint->identity)
        return COMPARE(a->endpoint->identity, b->endpoint->identity);
    return a->row != b->row ? COMPARE(a->row, b->row) : COMPARE(a->endpoint, b->endpoint);
}

// By identity and then by row. Leaves out those that lie on no instruction.
static struct aligned_endpoints align_endpoints(const struct comparison *comparison, const struct checked_side *side)
{
    const struct alignment *alignment = comparison->alignment;
    struct aligned_endpoints aligned = {arena_new(side->check->arena, struct aligned_endpoint, side->endpoints.count),
                                        0};
    vector_each (endpoint, &side->endpoints) {
        if (endpoint->offset > side->code_size || !side->starts[endpoint->offset])
            continue;
        uint32_t row = endpoint->offset == side->code_size
                           ? (uint32_t)alignment->code.count
                           : alignment->row_of[side->number][side->starts[endpoint->offset] - 1];
        aligned.items[aligned.count++] = (struct aligned_endpoint){endpoint, row, comparison->ranks[row]};
    }
    vector_sort(&aligned, compare_aligned);
    return aligned;
}

// The start and the end of the code count as stable.
static bool touches_stable_row(const struct comparison *comparison, const struct aligned_endpoint *aligned)
{
    const struct aligned_rows *rows = &comparison->alignment->code;
    if (!aligned->endpoint->offset || aligned->row == rows->count || is_stable(&rows->items[aligned->row]))
        return true;
    return is_stable(alignment_row_at(comparison->alignment, 0, aligned->endpoint->offset - 1));
}

static bool same_location(const struct comparison *comparison, const struct endpoint *base, const struct endpoint *diff)
{
    if (base->kind != RANGE_VARIABLE)
        return true;
    const struct variable_range *a = &comparison->sides[0].output->variables.items[base->index];
    const struct variable_range *b = &comparison->sides[1].output->variables.items[diff->index];
    return a->location_kind == b->location_kind && memcmp(a->location, b->location, sizeof a->location) == 0;
}

// Whether the rows from `first` up to `end`, and those around them, are surely the same code.
static bool is_same_code(const struct aligned_rows *rows, size_t first, size_t end)
{
    for (size_t i = first - MIN(first, MARGIN); i < MIN(end + MARGIN, rows->count); i++) {
        const struct aligned_row *row = &rows->items[i];
        if (!row->base || !row->diff || row->ambiguous || row->base->kind != INSTRUCTION_DECODED ||
            row->base->hashes.without_registers != row->diff->hashes.without_registers ||
            row->base->hashes.without_values != row->diff->hashes.without_values)
            return false;
    }
    return true;
}

// Whether the endpoint has moved just as far as some instruction before it in its block, as if nothing had changed size
// since.
static bool has_stale_shift(const struct aligned_rows *rows, const struct aligned_endpoint *base,
                            const struct aligned_endpoint *diff)
{
    for (size_t i = base->row; i > base->row - MIN(base->row, LONGEST_BLOCK); i--) {
        if (i < rows->count && rows->items[i].base && rows->items[i].base->label)
            return false;
        const struct aligned_row *row = &rows->items[i - 1];
        if (row->base && row->diff &&
            row->diff->offset - row->base->offset == diff->endpoint->offset - base->endpoint->offset)
            return true;
    }
    return false;
}

// Reports a pair whose diff endpoint has crossed one unchanged instruction, or several by a stale shift. Any other move
// is a choice of the JIT's: another variable now holds the value, or another statement does the work.
static void check_pair(struct comparison *comparison, const struct aligned_endpoint *base,
                       const struct aligned_endpoint *diff)
{
    const struct aligned_rows *rows = &comparison->alignment->code;
    uint32_t first = MIN(base->row, diff->row);
    uint32_t crossed = MAX(base->row, diff->row) - first;
    if (base->rank == diff->rank || crossed > MOST_CROSSED ||
        !same_location(comparison, base->endpoint, diff->endpoint) || !is_same_code(rows, first, first + crossed) ||
        (crossed > 1 && !has_stale_shift(rows, base, diff)))
        return;
    comparison->checked++;
    struct checked_side *side = &comparison->sides[1];
    uint32_t expected = base->row < rows->count ? rows->items[base->row].diff->offset : side->code_size;
    const char *problem =
        arena_printf(side->check->arena,
                     "has slipped %u instruction%s %s: %04x in the base is %04x in the diff, but it lies at %04x",
                     crossed, crossed == 1 ? "" : "s", diff->row < base->row ? "back" : "on", base->endpoint->offset,
                     expected, diff->endpoint->offset);
    side->check->shifted++;
    report_endpoint(side, diff->endpoint, problem, MIN(expected, diff->endpoint->offset), crossed);
}

// All of these have one identity. Those without a counterpart of their rank pair up in order, if none is left over.
static void compare_group(struct comparison *comparison, struct aligned_endpoints base, struct aligned_endpoints diff)
{
    size_t base_left = 0, diff_left = 0;
    for (size_t x = 0, y = 0; x < base.count || y < diff.count;) {
        if (y == diff.count || (x < base.count && base.items[x].rank < diff.items[y].rank)) {
            base.items[base_left++] = base.items[x++];
        } else if (x == base.count || diff.items[y].rank < base.items[x].rank) {
            diff.items[diff_left++] = diff.items[y++];
        } else {
            comparison->checked += touches_stable_row(comparison, &base.items[x++]);
            y++;
        }
    }
    for (size_t i = 0; base_left == diff_left && i < base_left; i++)
        check_pair(comparison, &base.items[i], &diff.items[i]);
}

// Takes the endpoints of that identity from the front, after dropping any that sort before them.
static struct aligned_endpoints take_group(struct aligned_endpoints *rest, uint64_t identity)
{
    for (; rest->count && rest->items->endpoint->identity < identity; rest->count--)
        rest->items++;
    struct aligned_endpoints group = {rest->items, 0};
    for (; rest->count && rest->items->endpoint->identity == identity; rest->count--, rest->items++)
        group.count++;
    return group;
}

void debug_check_alignment(struct debug_check *check, const struct alignment *alignment)
{
    const struct aligned_rows *rows = &alignment->code;
    struct comparison comparison = {.alignment = alignment,
                                    .ranks = arena_new(check->arena, uint32_t, rows->count + 1)};
    for (size_t i = 0; i < rows->count; i++)
        comparison.ranks[i + 1] = comparison.ranks[i] + is_stable(&rows->items[i]);
    struct aligned_endpoints aligned[2];
    for (unsigned number = 0; number < 2; number++) {
        const struct listing *listing = alignment->sides[number];
        struct checked_side *side = &comparison.sides[number];
        *side = (struct checked_side){
            .check = check, .output = listing->output, .listing = listing, .alignment = alignment, .number = number};
        check_side(side);
        aligned[number] = align_endpoints(&comparison, side);
    }
    while (aligned[0].count) {
        uint64_t identity = aligned[0].items->endpoint->identity;
        compare_group(&comparison, take_group(&aligned[0], identity), take_group(&aligned[1], identity));
    }
    check->checked += comparison.checked;
    check->not_checked += (uint32_t)comparison.sides[0].endpoints.count - comparison.checked;
}
