// The first compile alone decides a context's result, so nothing that goes wrong here is reported.
#include "replay/asmdiffs/recompile.h"

#include "diff/verdict.h"
#include "jitiface/jit/libraries.h"

enum {
    STAGE_RECOMPILE = 100, // And the next three: one for each side, with and without disassembly.
};

static const struct settings *settings_for(const struct attempt *first, bool disassemble, struct arena *arena)
{
    struct settings *settings = arena_new(arena, struct settings, 1);
    if (disassemble)
        arena_push(arena, settings, (struct setting){"JitDisasmDiffable", "1", .forced = false});
    vector_each (setting, first->options.settings)
        arena_push(arena, settings, *setting);
    if (disassemble)
        arena_push(arena, settings, (struct setting){"JitDisasm", "*", .forced = true});
    arena_push(arena, settings, (struct setting){"RichDebugInfo", "1", .forced = true});
    return settings;
}

// A JIT keeps some of its settings for good, so the one that gives the verdicts must never see these. NULL where the
// side has no copy with a state of its own.
static struct jit *spare_jit(struct station *station, enum side_index index, bool disassemble)
{
    struct side *side = &station->sides->items[index];
    struct jit *jit = &side->spare_jits[disassemble];
    struct error error;
    if (!jit->libraries && !jit_open_again(jit, &side->jit, &error))
        return NULL;
    return jit->get_compiler && !jit->libraries->failed ? jit : NULL;
}

struct recompiled recompile(struct station *station, const struct attempt *first, bool disassemble)
{
    // A JIT that the user has asked to print would print it all again.
    if (!disassemble && (first->compilation.output.inline_tree.count || station->settings[first->side].prints))
        return (struct recompiled){0};
    struct attempt *attempt = arena_new(&station->arena, struct attempt, 1);
    *attempt = *first;
    if (!(attempt->jit = spare_jit(station, first->side, disassemble)))
        return (struct recompiled){0};
    attempt->may_share = true;
    attempt->stage = STAGE_RECOMPILE + SIDES * disassemble + (int)first->side;
    attempt->options.settings = settings_for(first, disassemble, &station->arena);
    station_compile(station, attempt);
    if (attempt->result.summary.outcome != OUTCOME_CODE)
        return (struct recompiled){0};
    struct output expected = first->compilation.output;
    take_inline_scopes(&expected, &attempt->compilation.output);
    if (!hash_equal(output_digest(&expected, &station->arena), attempt->result.summary.digest))
        return (struct recompiled){0};
    return (struct recompiled){&attempt->compilation.output, attempt->printed};
}

void take_inline_scopes(struct output *output, const struct output *from)
{
    if (from) {
        output->inline_tree = from->inline_tree;
        output->rich_mappings = from->rich_mappings;
    }
}
