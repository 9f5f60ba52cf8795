// Settles which inherited marks stand for a side.
#include "replay/engine/marks.h"

#include "replay/engine/compile.h"

enum {
    STAGE_MARKER = 200, // And the next, for the diff side.
    MARK_MADE = 1,
    MARK_NOT_MADE,
};

// 0 where the collection lacks it.
static uint32_t marker_of(struct station *station, uint64_t method)
{
    uint32_t index = 0;
    station->failed = station->failed || !markers_find(&station->mark_checks.markers, station->lender.store,
                                                       station->lender.process, method, &index, &station->error);
    return index;
}

// A context whose description is too old to list its marks shows them only in its callees' attributes.
static inherited_marks marks_of(struct station *station, const struct context *context)
{
    const struct interface *interface = context->process->interface;
    inherited_marks marks = context_marks(context, &station->arena);
    for (uint32_t i = 0; !interface->marked_earlier && i < context->count; i++) {
        struct method_attributes said = entry_attributes(interface, context->entries[i]);
        if (said.attributes & interface->constants.CORINFO_FLG_DONT_INLINE && !find_mark(&marks, said.method) &&
            said.method != context_method(context) && marker_of(station, said.method) &&
            !context_shows_inlinable(context, said.method))
            arena_push(&station->arena, &marks, (struct inherited_mark){.method = said.method, .stands = true});
    }
    return marks;
}

static uint64_t key_of(const struct station *station, const struct attempt *attempt, uint32_t index, uint64_t method)
{
    struct hash settings = jit_settings_hash(replay_sources(&attempt->options, attempt->context));
    uint64_t parts[] = {attempt->side, settings.low, as_word(station->lender.store), index, method};
    return hash_bytes(parts, sizeof parts).low | 1;
}

static uint64_t *slot_of(const struct station *station, uint64_t key)
{
    struct remade_marks *remade = station->sides->remade_marks;
    return &remade->slots[(key >> 1) % COUNT_OF(remade->slots)];
}

static bool has_made(const struct attempt *attempt, uint64_t method)
{
    const struct mark_use *use = find_mark_use(&attempt->compilation.marks, method);
    return use && use->made;
}

// The context has been compiled with all of its inherited marks.
static void note_marks_made(struct station *station, const struct attempt *attempt, uint32_t index)
{
    const struct context *context = attempt->context;
    bool any = false, all = true;
    for (uint32_t i = 0; i < context->own_count; i++) {
        uint64_t method = entry_marked_method(context->process->interface, context->entries[i]);
        any |= method != 0;
        all &= !method || has_made(attempt, method);
    }
    uint64_t key = any && all ? key_of(station, attempt, index, 0) : 0;
    if (key)
        __atomic_store_n(slot_of(station, key), key, __ATOMIC_RELAXED);
}

static bool compile_marker(struct station *station, const struct attempt *attempt, uint32_t index, uint64_t method)
{
    struct attempt marker = station_attempt(station, attempt->side, ANSWERS_FIRST);
    const struct context *stored =
        markers_read(&station->mark_checks.markers, station->lender.store, index, &station->error);
    if ((station->failed |= !stored))
        return false;
    struct context context = context_copy(stored, &station->arena); // `marks_of` may read other packs.
    marker.context = &context;
    marker.jit = attempt->jit;
    marker.may_share = attempt->may_share;
    marker.stage = STAGE_MARKER + (int)attempt->side;
    marker.marks_are_settled = true;
    marker.options.marks = marks_of(station, &context);
    marker.options.settings = attempt->options.settings;
    uint32_t own_index = station->lender.index;
    marker.options.context_number = station->lender.index = index;
    station_compile(station, &marker);
    station->lender.index = own_index;
    note_marks_made(station, &marker, index);
    return has_made(&marker, method);
}

static bool would_have_marked(struct station *station, const struct attempt *attempt, uint32_t index, uint64_t method)
{
    uint64_t key = key_of(station, attempt, index, 0);
    if (station->settings[attempt->side].as_recorded || __atomic_load_n(slot_of(station, key), __ATOMIC_RELAXED) == key)
        return true;
    struct map *verdicts = &station->mark_checks.verdicts;
    key = key_of(station, attempt, index, method);
    if (!map_get(verdicts, key))
        map_put(verdicts, key, compile_marker(station, attempt, index, method) ? MARK_MADE : MARK_NOT_MADE);
    return map_get(verdicts, key) == MARK_MADE;
}

static bool may_change_marks(const struct station *station, const struct context *context)
{
    bool all_as_recorded = true;
    for (size_t side = 0; side < station->sides->count; side++)
        all_as_recorded &= station->settings[side].as_recorded;
    return !all_as_recorded && !tier_is_min_opts(context->tier) && !(context->flags & CONTEXT_AHEAD_OF_TIME);
}

void compile_with_own_marks(struct station *station, struct attempt *attempt)
{
    bool lifts = false, may_change = may_change_marks(station, attempt->context);
    attempt->marks_are_settled = true;
    attempt->options.marks = may_change ? marks_of(station, attempt->context) : (inherited_marks){0};
    vector_each (mark, &attempt->options.marks) {
        uint32_t index = marker_of(station, mark->method);
        attempt->has_marks_without_marker |= !index;
        mark->stands = index ? would_have_marked(station, attempt, index, mark->method)
                             : attempt->options.order != ANSWERS_UNMARKED;
        lifts |= !mark->stands;
    }
    do
        station_compile(station, attempt);
    while (attempt->result.result != RESULT_ERROR &&
           marks_restore(&attempt->options.marks, &attempt->compilation.marks));
    attempt->result.reusable &= !lifts;
    // An edited context says nothing of the stored one.
    if (may_change && !lifts &&
        attempt->context == selection_read(station->selection, station->selected, station->item, &station->error))
        note_marks_made(station, attempt, station->index);
}
