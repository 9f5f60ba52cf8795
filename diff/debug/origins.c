// Finds each instruction's IL offset and inlinee. A boundary or a rich mapping holds until the next of either. Only
// boundaries mark prologs and epilogs; elsewhere, where both lie at one instruction, the last rich mapping wins.
#include "diff/debug/origins.h"

#include "diff/debug/internal.h"
#include "support/map.h"

struct origin {
    uint32_t il_offset, node;
    bool known;
};

// One for each instruction.
static struct origin *origins_of(const struct listing *listing, struct arena *arena)
{
    const struct output *output = listing->output;
    struct origin *origins = arena_new(arena, struct origin, listing->code.count);
    // Without debug information, the JIT maps where inlinees start but not where they end.
    if (!output->boundaries.count)
        return origins;
    vector_each (boundary, &output->boundaries)
        if (boundary->native_offset < listing->code_size)
            origins[listing_find(listing, boundary->native_offset)] = (struct origin){boundary->il_offset, 0, true};
    vector_each (mapping, &output->rich_mappings) {
        if (mapping->native_offset >= listing->code_size || mapping->inline_node >= output->inline_tree.count)
            continue;
        struct origin *origin = &origins[listing_find(listing, mapping->native_offset)];
        if (origin->il_offset != IL_PROLOG && origin->il_offset != IL_EPILOG)
            *origin = (struct origin){mapping->il_offset, mapping->inline_node, true};
    }
    for (size_t i = 1; i < listing->code.count; i++)
        origins[i] = origins[origins[i].known ? i : i - 1];
    return origins;
}

static void set_note(struct listing *listing, size_t index, struct origin origin, struct address_namer namer,
                     struct arena *arena)
{
    if (!origin.known)
        return;
    struct buffer text = {0};
    il_offset_describe(&text, listing->output, origin.il_offset, origin.node, namer);
    listing->code.items[index].note = arena_take(arena, &text);
}

static const struct origin *annotate(struct listing *listing, struct address_namer namer, struct arena *arena)
{
    const struct origin *origins = origins_of(listing, arena);
    for (size_t i = 0; i < listing->code.count; i++)
        if (!i || !origins[i - 1].known || origins[i].il_offset != origins[i - 1].il_offset ||
            origins[i].node != origins[i - 1].node)
            set_note(listing, i, origins[i], namer, arena);
    return origins;
}

void annotate_alignment(struct alignment *alignment, struct address_namer namer, struct arena *arena)
{
    for (size_t side = 0; side < 2; side++) {
        struct listing *listing = alignment->sides[side];
        const struct origin *origins = annotate(listing, namer, arena);
        vector_each (hunk, &alignment->hunks) {
            const struct instruction *first = NULL;
            for (size_t i = 0; !first && i < hunk->count; i++)
                first = alignment->code.items[hunk->first + i].sides[side];
            if (first && !first->note)
                set_note(listing, (size_t)(first - listing->code.items), origins[first - listing->code.items], namer,
                         arena);
        }
    }
}

// `positions` has, by method, 1 + its index in `changes`.
static void add_change(inlinee_change_list *changes, struct map *positions, uint64_t method, uint32_t gained,
                       uint32_t lost, struct arena *arena)
{
    if (gained == lost)
        return;
    if (!changes->items || !map_get(positions, method)) {
        arena_push(arena, changes, (struct inlinee_change){.method = method});
        map_put(positions, method, changes->count);
    }
    struct inlinee_change *change = &changes->items[map_get(positions, method) - 1];
    change->gained += gained - MIN(gained, lost);
    change->lost += lost - MIN(gained, lost);
}

inlinee_change_list inlinee_changes(const struct alignment *alignment, struct arena *arena)
{
    const struct origin *origins[2] = {origins_of(alignment->base, arena), origins_of(alignment->diff, arena)};
    inlinee_change_list changes = {0};
    LOCAL_MAP(positions);
    vector_each (row, &alignment->code) {
        uint64_t methods[2] = {0};
        uint32_t sizes[2] = {0};
        for (size_t side = 0; side < 2; side++) {
            const struct listing *listing = alignment->sides[side];
            const struct instruction *instruction = row->sides[side];
            uint32_t node = instruction ? origins[side][instruction - listing->code.items].node : 0;
            methods[side] = node ? listing->output->inline_tree.items[node].method : 0;
            sizes[side] = instruction ? instruction->size : 0;
        }
        bool same = methods[0] == methods[1];
        add_change(&changes, &positions, methods[0], same ? sizes[1] : 0, sizes[0], arena);
        add_change(&changes, &positions, methods[1], same ? 0 : sizes[1], 0, arena);
    }
    return changes;
}
