// Compiles again with diagnostic settings. The first compile alone decides a context's result, so nothing that goes
// wrong here is reported.
#include "replay/asmdiffs/explain.h"

#include "diff/verdict.h"

static const struct settings *settings_for(const struct compile_request *first, bool disassemble, struct arena *arena)
{
    struct settings *settings = arena_new(arena, struct settings, 1);
    if (disassemble)
        arena_push(arena, settings, (struct setting){"JitDisasmDiffable", "1", .forced = false});
    vector_each (setting, first->settings)
        arena_push(arena, settings, *setting);
    if (disassemble)
        arena_push(arena, settings, (struct setting){"JitDisasm", "*", .forced = true});
    arena_push(arena, settings, (struct setting){"RichDebugInfo", "1", .forced = true});
    return settings;
}

struct recompiled recompile(const struct worker_state *worker, const struct compile_result *first, bool disassemble)
{
    struct compile_request request = first->request;
    // A JIT that the user has asked to print would print it all again.
    if (!disassemble && (first->compilation.output.inline_tree.count || worker->settings[request.side].prints))
        return (struct recompiled){0};
    request.instance = disassemble ? JIT_FOR_LISTINGS : JIT_FOR_INLINE_SCOPES;
    request.settings = settings_for(&first->request, disassemble, worker->arena);
    struct compile_result again = compile(worker, &request);
    if (again.side.summary.outcome != OUTCOME_CODE)
        return (struct recompiled){0};
    struct output expected = first->compilation.output;
    take_inline_scopes(&expected, &again.compilation.output);
    if (!hash_equal(output_digest(&expected, worker->arena), again.side.summary.digest))
        return (struct recompiled){0};
    return (struct recompiled){arena_copy(worker->arena, &again.compilation.output, sizeof expected), again.printed};
}

void take_inline_scopes(struct output *output, const struct output *from)
{
    if (from) {
        output->inline_tree = from->inline_tree;
        output->rich_mappings = from->rich_mappings;
    }
}
