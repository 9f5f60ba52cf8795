// Aligns two listings. Instructions are matched without regard to the offsets of their labels and data. A later pass
// over the rows checks that matched branches lead to the same point.
#include "diff/listing/internal.h"

enum {
    LEVELS = 3,
};

// All the keys of one level, and then those of the next.
static const uint64_t *keys_of(const struct instructions *lines, struct arena *arena)
{
    uint64_t *keys = arena_new(arena, uint64_t, LEVELS * lines->count);
    for (size_t i = 0; i < lines->count; i++) {
        const struct fuzzy_hashes *hashes = &lines->items[i].hashes;
        keys[i] = hashes->exact;
        keys[lines->count + i] = hashes->without_registers;
        keys[2 * lines->count + i] = hashes->mnemonic;
    }
    return keys;
}

static const uint32_t *match_lines(const struct instructions *base, const struct instructions *diff,
                                   struct arena *arena)
{
    const uint64_t *base_keys = keys_of(base, arena), *diff_keys = keys_of(diff, arena);
    struct key_pair levels[LEVELS];
    for (size_t level = 0; level < LEVELS; level++)
        levels[level] = (struct key_pair){base_keys + level * base->count, diff_keys + level * diff->count};
    return match_sequences(levels, LEVELS, (uint32_t)base->count, (uint32_t)diff->count, arena);
}

static void add_row(struct aligned_rows *rows, struct instruction *base, struct instruction *diff)
{
    rows->items[rows->count++] = (struct aligned_row){.base = base, .diff = diff};
}

// With no matches, all the lines are one gap. A gap with as many lines on each side is paired up.
static struct aligned_rows rows_of(struct instructions *base, struct instructions *diff, const uint32_t *matches,
                                   struct arena *arena)
{
    struct aligned_rows rows = {arena_new(arena, struct aligned_row, base->count + diff->count), 0};
    for (size_t x = 0, y = 0; x < base->count || y < diff->count;) {
        size_t base_end = x;
        while (base_end < base->count && (!matches || matches[base_end] == NO_MATCH))
            base_end++;
        size_t diff_end = base_end < base->count ? matches[base_end] : diff->count;
        bool paired = base_end - x == diff_end - y;
        while (x < base_end)
            add_row(&rows, &base->items[x++], paired ? &diff->items[y++] : NULL);
        while (y < diff_end)
            add_row(&rows, NULL, &diff->items[y++]);
        if (x < base->count)
            add_row(&rows, &base->items[x++], &diff->items[y++]);
    }
    return rows;
}

static bool is_paired(const struct aligned_row *row)
{
    return row->base && row->diff;
}

static bool is_exact(const struct aligned_row *row)
{
    return is_paired(row) && row->base->hashes.exact == row->diff->hashes.exact;
}

// 1 where a pair also agrees in having a label, and in what it branches to.
static int agreement(const struct aligned_row *row)
{
    return is_paired(row) && row->base->hashes.surroundings == row->diff->hashes.surroundings;
}

// Slides a run of added or removed rows by one. `from` is the matched row beside the run, and `to` the run's far end,
// which takes over its partner where both hold the same instruction.
static bool give_partner(struct aligned_row *from, struct aligned_row *to, unsigned side, int *score)
{
    if (!is_exact(from) || from->sides[side]->hashes.exact != to->sides[side]->hashes.exact)
        return false;
    *score -= agreement(from);
    to->sides[!side] = from->sides[!side];
    from->sides[!side] = NULL;
    *score += agreement(to);
    from->ambiguous = to->ambiguous = true;
    return true;
}

// Moves a run to where most labels and branches agree. Returns the end of the rows that it could cover.
static size_t slide_run(struct aligned_rows *rows, size_t floor, size_t first, size_t count)
{
    struct aligned_row *items = rows->items;
    unsigned side = items[first].diff != NULL;
    int score = 0;
    while (first > floor && give_partner(&items[first - 1], &items[first + count - 1], side, &score))
        first--;
    size_t top = first;
    size_t best = first;
    int best_score = score;
    while (first + count < rows->count && give_partner(&items[first + count], &items[first], side, &score)) {
        first++;
        best = score >= best_score ? first : best;
        best_score = MAX(score, best_score);
    }
    size_t end = first + count;
    for (size_t i = top; first > top && i < end; i++)
        items[i].ambiguous = true;
    for (; first > best; first--)
        give_partner(&items[first - 1], &items[first + count - 1], side, &score);
    return end;
}

static void slide_runs(struct aligned_rows *rows)
{
    for (size_t first = 0, floor = 0; first < rows->count;) {
        const struct aligned_row *run = &rows->items[first];
        size_t count = 0;
        while (first + count < rows->count && !is_paired(&run[count]) && !run[count].base == !run->base)
            count++;
        if (count)
            first = floor = slide_run(rows, floor, first, count);
        else
            first++;
    }
}

// Among rows that differ, pairs are only guesses when some rows have no partner.
static void mark_guesses(struct aligned_rows *rows)
{
    for (size_t first = 0, end = 0; first < rows->count; first = ++end) {
        bool unpaired = false;
        for (; end < rows->count && !is_exact(&rows->items[end]); end++)
            unpaired |= !is_paired(&rows->items[end]);
        for (size_t i = first; unpaired && i < end; i++)
            rows->items[i].ambiguous |= is_paired(&rows->items[i]);
    }
}

static void number_points(struct alignment *alignment, struct arena *arena)
{
    for (size_t side = 0; side < 2; side++)
        alignment->row_of[side] = arena_new(arena, uint32_t, alignment->sides[side]->code.count);
    uint32_t point = 0;
    for (uint32_t i = 0; i < alignment->code.count; i++) {
        struct aligned_row *row = &alignment->code.items[i];
        row->point = point;
        point += is_exact(row) || (is_paired(row) && !row->ambiguous);
        for (size_t side = 0; side < 2; side++)
            if (row->sides[side])
                alignment->row_of[side][row->sides[side] - alignment->sides[side]->code.items] = i;
    }
}

static uint32_t destination_point(const struct alignment *alignment, const struct aligned_row *row, size_t side)
{
    uint32_t destination = row->sides[side]->destination;
    return destination == NO_INSTRUCTION ? UINT32_MAX
                                         : alignment->code.items[alignment->row_of[side][destination]].point;
}

// Returns whether all are the same.
static bool classify_rows(const struct alignment *alignment, struct aligned_rows *rows)
{
    bool all_same = true;
    vector_each (row, rows) {
        if (!is_paired(row))
            row->kind = row->base ? ALIGNED_REMOVED : ALIGNED_ADDED;
        else if (!is_exact(row) || destination_point(alignment, row, 0) != destination_point(alignment, row, 1))
            row->kind = ALIGNED_CHANGED;
        all_same &= row->kind == ALIGNED_SAME;
    }
    return all_same;
}

static bool encodings_differ(const struct instruction *base, const struct instruction *diff)
{
    if (!base->relocation || !diff->relocation)
        return base->relocation != diff->relocation ||
               (base->reference.kind != REFERENCE_DATA && !same_bytes(base->bytes, diff->bytes, base->size));
    return base->relocation->kind != diff->relocation->kind || !same_bytes(base->bytes, diff->bytes, base->size);
}

// With no other edit to explain it, a branch's change of size is the edit; failing that, a change of encoding.
static void mark_changed_encodings(struct alignment *alignment)
{
    bool resized = false;
    vector_each (row, &alignment->code)
        resized |= row->base->size != row->diff->size;
    vector_each (row, &alignment->code) {
        if (resized ? row->base->size != row->diff->size : encodings_differ(row->base, row->diff)) {
            row->kind = ALIGNED_CHANGED;
            alignment->change = CODE_OTHER;
        }
    }
}

// At each point, the two sides' labels get the same numbers in turn.
static void share_labels(struct alignment *alignment, struct arena *arena)
{
    uint32_t last[2] = {0};
    uint32_t point = 0;
    vector_each (row, &alignment->code) {
        bool both = is_paired(row) && row->base->label && row->diff->label;
        if (row->point != point || both)
            last[0] = last[1] = MAX(last[0], last[1]);
        point = row->point;
        for (size_t side = 0; side < 2; side++)
            if (row->sides[side] && row->sides[side]->label)
                row->sides[side]->label = ++last[side];
    }
    listing_format(alignment->base, arena);
    listing_format(alignment->diff, arena);
}

struct alignment *align_listings(struct listing *base, struct listing *diff, struct arena *arena)
{
    struct alignment *alignment = arena_new(arena, struct alignment, 1);
    alignment->base = base;
    alignment->diff = diff;
    alignment->reasons = outputs_compare(base->output, diff->output, arena);
    alignment->change = classify_code(&base->code, &diff->code);
    bool one_to_one = alignment->change != CODE_REORDERED && alignment->change != CODE_OTHER;
    alignment->code =
        rows_of(&base->code, &diff->code, one_to_one ? NULL : match_lines(&base->code, &diff->code, arena), arena);
    alignment->data = rows_of(&base->data, &diff->data, match_lines(&base->data, &diff->data, arena), arena);
    slide_runs(&alignment->code);
    mark_guesses(&alignment->code);
    number_points(alignment, arena);
    classify_rows(alignment, &alignment->data);
    if (classify_rows(alignment, &alignment->code) && alignment->reasons & DIFF_CODE)
        mark_changed_encodings(alignment);
    share_labels(alignment, arena);
    find_hunks(alignment, arena);
    return alignment;
}

struct alignment *align_outputs(const struct output *base, const struct output *diff, struct address_namer namer,
                                struct arena *arena, struct error *error)
{
    struct listing *base_listing = listing_of(base, namer, arena, error);
    struct listing *diff_listing = base_listing ? listing_of(diff, namer, arena, error) : NULL;
    return diff_listing ? align_listings(base_listing, diff_listing, arena) : NULL;
}

const struct aligned_row *alignment_row_at(const struct alignment *alignment, unsigned side, uint32_t offset)
{
    uint32_t index = listing_find(alignment->sides[side], offset);
    return index == NO_INSTRUCTION ? NULL : &alignment->code.items[alignment->row_of[side][index]];
}
