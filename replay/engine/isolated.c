// Compiles in a child of its own. The child has a copy of the engine, and may do as it likes with that.
#include "jitiface/jit/libraries.h"
#include "replay/engine/internal.h"

struct isolated {
    struct engine *engine;
    struct compile_request request;
    const context_ids *earlier;
};

// Without sides, as when a recording is checked, the JIT has not been loaded before.
static bool open_new_instance(struct engine *engine, enum side_index side, struct error *error)
{
    struct jit *jit = &engine->sides.items[side].jit, used = *jit;
    engine->counters[side] = NULL;
    engine->is_isolated = true;
    return used.libraries ? jit_open_again(jit, &used, error) : jit_open_apart(jit, engine->config->jits[side], error);
}

// Returns whether none of them crashed.
static bool compile_earlier(struct isolated *isolated)
{
    struct engine *engine = isolated->engine;
    struct compile_request *request = &isolated->request;
    struct context context = context_copy(request->input.context, &engine->arena);
    request->input.context = arena_copy(&engine->arena, &context, sizeof context);
    engine->arena = (struct arena){0}; // The request points into the old one, which must not be reset.
    vector_each (id, isolated->earlier) {
        const struct worker_state *worker =
            engine_begin(engine, (struct compile_input){*id, .settings = request->input.settings});
        if (!worker || compile_side(worker, request->side, request->order).crash)
            return false;
    }
    return engine_begin(engine, request->input) != NULL;
}

static bool work(void *state, UNUSED struct task task, struct buffer *reply, struct error *error)
{
    struct isolated *isolated = state;
    struct engine *engine = isolated->engine;
    if (!open_new_instance(engine, isolated->request.side, error))
        return false;
    struct compile_result result = {.side.result = RESULT_SKIPPED, .side.summary.outcome = OUTCOME_SKIPPED};
    if (!isolated->earlier->count || compile_earlier(isolated))
        result = compile(&engine->worker, &isolated->request);
    buffer_append(reply, &result.side, sizeof result.side);
    buffer_sized_string(reply, result.compilation.failure);
    buffer_append(reply, result.crash, result.crash ? sizeof *result.crash : 0);
    return engine_take_failure(engine, error);
}

struct compile_result compile_isolated(const struct worker_state *worker, const struct compile_request *request,
                                       const context_ids *earlier, struct limits limits)
{
    struct compile_result result = {.request = *request, .side.result = RESULT_SKIPPED, .printed = ""};
    LOCAL_BUFFER(reply);
    struct error error;
    if (run_in_child(work, &(struct isolated){worker->engine, *request, earlier}, limits, &reply, &error)) {
        struct reader reader = reader_of(arena_copy(worker->arena, reply.bytes, reply.size), reply.size);
        reader_copy(&reader, &result.side, sizeof result.side);
        result.compilation.summary = result.side.summary;
        result.compilation.failure = reader_sized_string(&reader);
        if (reader_left(&reader) == sizeof *result.crash)
            result.crash = arena_copy(worker->arena, reader_take(&reader, sizeof *result.crash), sizeof *result.crash);
    } else {
        engine_fail(worker->engine, &error);
    }
    return result;
}
