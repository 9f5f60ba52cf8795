// Classifies code changes, and computes the signatures by which equal edits in different methods are grouped.
#include "diff/listing/internal.h"

const char *code_change_name(enum code_change change)
{
    static const char *const names[] = {"unchanged", "registers only", "reordered", "a constant or target", "other"};
    return names[change];
}

// The set of `enum code_change` that could turn one instruction into the other. Two encodings of one text fit none.
static unsigned explanations(const struct instruction *base, const struct instruction *diff)
{
    bool same_destination = base->destination == diff->destination;
    bool registers = base->hashes.without_registers == diff->hashes.without_registers;
    bool values = base->hashes.without_values == diff->hashes.without_values;
    if (base->hashes.exact == diff->hashes.exact)
        return 1U << CODE_CONSTANT | (same_destination ? 1U << CODE_UNCHANGED | 1U << CODE_REGISTERS : 0);
    if (registers == values)
        return 0;
    return values ? 1U << CODE_CONSTANT : (unsigned)same_destination << CODE_REGISTERS;
}

static bool is_reordered(const struct instructions *base, const struct instructions *diff)
{
    uint64_t balance = 0; // A sum is the same in any order.
    bool moved = false;
    for (size_t i = 0; i < base->count; i++) {
        balance += hash_word(0, base->items[i].hashes.exact) - hash_word(0, diff->items[i].hashes.exact);
        moved |= base->items[i].hashes.exact != diff->items[i].hashes.exact;
    }
    return moved && balance == 0;
}

enum code_change classify_code(const struct instructions *base, const struct instructions *diff)
{
    if (base->count != diff->count)
        return CODE_OTHER;
    if (is_reordered(base, diff))
        return CODE_REORDERED;
    unsigned possible = ~0U;
    for (size_t i = 0; i < base->count; i++)
        possible &= explanations(&base->items[i], &diff->items[i]);
    return possible ? (enum code_change)__builtin_ctz(possible) : CODE_OTHER;
}

// Hashes the removed and the added instructions, and how the two differ where their shapes do not.
static struct hash hunk_signature(const struct aligned_row *rows, size_t count)
{
    uint64_t parts[3] = {0};
    for (const struct aligned_row *row = rows; row < rows + count; row++) {
        for (size_t side = 0; side < 2; side++)
            if (row->sides[side])
                parts[side] = hash_word(parts[side], row->sides[side]->hashes.shape);
        if (row->kind == ALIGNED_CHANGED && row->base->hashes.shape == row->diff->hashes.shape)
            parts[2] = hash_word(parts[2], row->base->hashes.without_values == row->diff->hashes.without_values);
    }
    return hash_bytes(parts, sizeof parts);
}

static int compare_hashes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct hash));
}

static struct hash whole_signature(const struct alignment *alignment, struct arena *arena)
{
    size_t count = alignment->hunks.count;
    if (!count)
        return hash_bytes(&alignment->reasons, sizeof alignment->reasons);
    struct hash *hashes = arena_new(arena, struct hash, count);
    for (size_t i = 0; i < count; i++)
        hashes[i] = alignment->hunks.items[i].signature;
    qsort(hashes, count, sizeof *hashes, compare_hashes);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        if (!hash_equal(hashes[i], hashes[distinct - 1]))
            hashes[distinct++] = hashes[i];
    return hash_bytes(hashes, distinct * sizeof *hashes);
}

void find_hunks(struct alignment *alignment, struct arena *arena)
{
    const struct aligned_rows *rows = &alignment->code;
    for (uint32_t first = 0; first < rows->count; first++) {
        uint32_t count = 0;
        while (first + count < rows->count && rows->items[first + count].kind != ALIGNED_SAME)
            count++;
        if (count)
            arena_push(arena, &alignment->hunks,
                       (struct hunk){first, count, hunk_signature(rows->items + first, count)});
        first += count;
    }
    alignment->signature = whole_signature(alignment, arena);
}
