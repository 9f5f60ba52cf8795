// Settles which inherited marks stand for a side.
#include "replay/run/marks.h"

#include "replay/run/station.h"

enum {
    STAGE_MARKER = 200, // And the next, for the diff side.
    MARK_MADE = 1,
    MARK_NOT_MADE,
};

static bool shows_uninlinable_callee(const struct context *context)
{
    const struct interface *interface = context->process->interface;
    for (uint32_t i = 0; i < context->count; i++) {
        struct method_attributes said = entry_attributes(interface, context->entries[i]);
        if (said.attributes & interface->constants.CORINFO_FLG_DONT_INLINE && said.method != context_method(context))
            return true;
    }
    return false;
}

static const struct lending *lending_for(struct station *station, const struct context *context)
{
    const struct lending *lending = lender_lending(&station->lender, context);
    station->failed |= station->lender.failed;
    return lending;
}

static inherited_marks marks_of(struct station *station, const struct context *context)
{
    bool all_as_recorded = true;
    for (size_t side = 0; side < station->sides->count; side++)
        all_as_recorded &= station->settings[side].as_recorded;
    if (all_as_recorded || tier_is_min_opts(context->tier) || context->flags & CONTEXT_AHEAD_OF_TIME)
        return (inherited_marks){0};
    if (context->process->interface->marked_earlier)
        return context_marks(context, &station->arena);
    const struct lending *lending = shows_uninlinable_callee(context) ? lending_for(station, context) : NULL;
    return lending ? lending_marks(lending, context, station->index, &station->arena) : (inherited_marks){0};
}

static const struct context *read_marker(struct station *station, uint32_t index)
{
    struct mark_checks *checks = &station->mark_checks;
    const struct stored_pack *stored = store_pack_of(station->lender.store, index);
    if (checks->stored != stored) {
        station->failed |= !store_read_pack(station->lender.store, stored, &checks->pack, &station->error);
        checks->stored = station->failed ? NULL : stored;
    }
    return station->failed ? NULL : &checks->pack.contexts.items[index - stored->first];
}

static bool marks_it_there(struct station *station, const struct attempt *attempt, uint32_t index, uint64_t method)
{
    struct attempt marker = station_attempt(station, attempt->side, ANSWERS_FIRST);
    marker.context = read_marker(station, index);
    if (!marker.context)
        return false;
    marker.jit = attempt->jit;
    marker.may_share = attempt->may_share;
    marker.stage = STAGE_MARKER + (int)attempt->side;
    marker.marks_are_settled = true;
    marker.options.settings = attempt->options.settings;
    marker.options.context_number = station->lender.index = index;
    station_compile(station, &marker);
    station->lender.index = station->index;
    const struct mark_use *use = find_mark_use(&marker.compilation.marks, method);
    return use && use->made;
}

static bool would_have_marked(struct station *station, const struct attempt *attempt, uint64_t method)
{
    const struct lending *lending = lending_for(station, attempt->context);
    uint32_t index = lending ? lending_marker(lending, method) : 0;
    if (!index || station->settings[attempt->side].as_recorded)
        return index != 0;
    uint64_t parts[] = {as_word(attempt->jit), attempt->jit->started_with.low, as_word(attempt->context->process),
                        method};
    uint64_t key = hash_bytes(parts, sizeof parts).low | 1;
    struct map *verdicts = &station->mark_checks.verdicts;
    if (!map_get(verdicts, key))
        map_put(verdicts, key, marks_it_there(station, attempt, index, method) ? MARK_MADE : MARK_NOT_MADE);
    return map_get(verdicts, key) == MARK_MADE;
}

// Returns whether the compile may come out otherwise with the marks that now stand.
static bool settle_marks(struct station *station, struct attempt *attempt)
{
    bool matters = false;
    vector_each (use, &attempt->compilation.marks) {
        struct inherited_mark *mark = find_mark(&attempt->options.marks, use->method);
        if (!mark || mark->stands)
            continue;
        if (use->made_late || (use->tried && !use->made && would_have_marked(station, attempt, use->method)))
            matters = mark->stands = true;
    }
    return matters;
}

void compile_with_own_marks(struct station *station, struct attempt *attempt)
{
    attempt->marks_are_settled = true;
    attempt->options.marks = marks_of(station, attempt->context);
    do
        station_compile(station, attempt);
    while (attempt->options.marks.count && attempt->result.result != RESULT_ERROR &&
           !summaries_match(&attempt->result.summary, &attempt->context->recorded) && settle_marks(station, attempt));
}
