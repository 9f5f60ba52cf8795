// Takes the edits from an alignment.
#include "replay/minimize/finding.h"

#include "diff/listing/alignment.h"
#include "diff/verdict.h"
#include "support/text.h"

static bool is_work(const struct instruction *instruction)
{
    return instruction && !starts_with(instruction->text, "nop");
}

static bool changes_shape(const struct alignment *alignment, const struct hunk *hunk)
{
    for (uint32_t i = hunk->first; i < hunk->first + hunk->count; i++) {
        const struct instruction *base = alignment->code.items[i].base, *diff = alignment->code.items[i].diff;
        if ((is_work(base) || is_work(diff)) && (!base || !diff || base->hashes.shape != diff->hashes.shape))
            return true;
    }
    return false;
}

static void print_hunk(const struct alignment *alignment, const struct hunk *hunk, struct buffer *text)
{
    for (size_t side = 0; side < 2; side++)
        for (uint32_t i = hunk->first; i < hunk->first + hunk->count; i++)
            if (alignment->code.items[i].sides[side])
                buffer_printf(text, "  %c %s\n", "-+"[side], alignment -> code.items[i].sides[side]->text);
}

bool edits_between(const struct output *base, const struct output *diff,
                   const char *(*name_of)(void *names, uint64_t value), void *names, struct arena *arena,
                   struct edits *edits, struct error *error)
{
    const struct alignment *alignment = align_outputs(base, diff, (struct address_namer){name_of, names}, arena, error);
    if (!alignment)
        return false;
    bool any_shape = false;
    vector_each (hunk, &alignment->hunks)
        any_shape = any_shape || changes_shape(alignment, hunk);
    LOCAL_BUFFER(text);
    vector_each (hunk, &alignment->hunks) {
        if (any_shape && !changes_shape(alignment, hunk))
            continue;
        text.size = 0;
        print_hunk(alignment, hunk, &text);
        arena_push(arena, edits, (struct edit){hunk->signature, arena_string(arena, buffer_string(&text))});
    }
    if (!edits->count) {
        diff_reasons_text(&text, alignment->reasons);
        const char *reasons = arena_printf(arena, "  the same instructions, with other %s\n", buffer_string(&text));
        arena_push(arena, edits, (struct edit){alignment->signature, reasons});
    }
    return true;
}

bool edits_hold(const struct edits *edits, struct hash signature)
{
    return vector_find(edit, edits, hash_equal(edit->signature, signature));
}
