// Compiles a context with only those of its inherited bad-inlinee marks that the side's own JIT would have made.
//
// A mark stands if the JIT makes it in the context that made it when recorded, its marker. That takes no further
// compile where any worker has compiled the marker already.
#include "replay/engine/internal.h"

enum {
    MARK_MADE = 1,
    MARK_NOT_MADE,
};

const inherited_marks recorded_marks;

static struct store *store_of(struct engine *engine, const struct compile_request *request)
{
    return selection_store(&engine->selection, request->input.id.collection);
}

static inherited_marks *marks_of(struct engine *engine, const struct compile_request *request)
{
    inherited_marks *marks = arena_new(&engine->arena, inherited_marks, 1);
    struct error error;
    if (!markers_inherited(&engine->markers, store_of(engine, request), process_of(engine, request->input.id),
                           request->input.context, marks, &engine->arena, &error))
        engine_fail(engine, &error);
    return marks;
}

// 0 where the collection lacks it.
static uint32_t marker_of(struct engine *engine, const struct compile_request *request, uint64_t method)
{
    uint32_t index = 0;
    struct error error;
    if (!markers_find(&engine->markers, store_of(engine, request), process_of(engine, request->input.id), method,
                      &index, &error))
        engine_fail(engine, &error);
    return index;
}

static uint64_t key_of(const struct engine *engine, const struct compile_request *request, uint32_t marker,
                       uint64_t method)
{
    const uint64_t parts[] = {request->side,
                              engine->worker.settings[request->side].hash.low,
                              request->input.own_answers_only,
                              request->input.id.collection,
                              marker,
                              method};
    return hash_bytes(parts, sizeof parts).low | 1;
}

static uint64_t *slot_of(const struct engine *engine, uint64_t key)
{
    return &engine->remade_marks[(key >> 1) % REMADE_SLOTS];
}

static bool has_made(const struct compile_result *result, uint64_t method)
{
    const struct mark_use *use = find_mark_use(&result->compilation.marks, method);
    return use && use->made;
}

// The result is that of a stored context with all of its inherited marks.
static void note_marks_made(struct engine *engine, const struct compile_result *result)
{
    const struct context *context = result->request.input.context;
    bool any = false, all = true;
    for (uint32_t i = 0; i < context->own_count; i++) {
        uint64_t method = entry_marked_method(context->process->interface, context->entries[i]);
        any |= method != 0;
        all &= !method || has_made(result, method);
    }
    uint64_t key = any && all ? key_of(engine, &result->request, result->request.input.id.index, 0) : 0;
    if (key)
        __atomic_store_n(slot_of(engine, key), key, __ATOMIC_RELAXED);
}

static bool compile_marker(struct engine *engine, const struct compile_request *request, uint32_t index,
                           uint64_t method)
{
    struct error error;
    const struct context *stored =
        store_read_context(store_of(engine, request), index, &engine->markers.decoded, &error);
    if (!stored) {
        engine_fail(engine, &error);
        return false;
    }
    struct context context = context_copy(stored, &engine->arena); // `marks_of` may read other packs.
    context.process = request->input.context->process;             // So that the JIT keeps its settings.
    struct compile_request marker = {.side = request->side,
                                     .instance = request->instance,
                                     .order = ANSWERS_FIRST,
                                     .input = {{request->input.id.collection, index},
                                               &context,
                                               .number = index,
                                               .own_answers_only = request->input.own_answers_only},
                                     .settings = request->settings};
    marker.marks = marks_of(engine, &marker);
    struct compile_result result = compile_once(engine, &marker);
    note_marks_made(engine, &result);
    return has_made(&result, method);
}

static bool would_have_marked(struct engine *engine, const struct compile_request *request, uint32_t marker,
                              uint64_t method)
{
    uint64_t key = key_of(engine, request, marker, 0);
    if (engine->worker.settings[request->side].as_recorded ||
        __atomic_load_n(slot_of(engine, key), __ATOMIC_RELAXED) == key)
        return true;
    key = key_of(engine, request, marker, method);
    if (!map_get(&engine->mark_verdicts, key))
        map_put(&engine->mark_verdicts, key,
                compile_marker(engine, request, marker, method) ? MARK_MADE : MARK_NOT_MADE);
    return map_get(&engine->mark_verdicts, key) == MARK_MADE;
}

static bool may_change_marks(const struct engine *engine, const struct compile_request *request)
{
    const struct context *context = request->input.context;
    bool all_as_recorded = true;
    for (size_t side = 0; side < engine->sides.count; side++)
        all_as_recorded &= engine->worker.settings[side].as_recorded;
    return !request->marks && !all_as_recorded && !tier_is_min_opts(context->tier) &&
           !(context->flags & CONTEXT_AHEAD_OF_TIME);
}

struct compile_result compile(const struct worker_state *worker, const struct compile_request *request)
{
    struct engine *engine = worker->engine;
    if (!may_change_marks(engine, request))
        return compile_once(engine, request);
    struct compile_request settled = *request;
    inherited_marks *marks = marks_of(engine, request);
    settled.marks = marks;
    bool lifts = false, lacks_marker = false;
    vector_each (mark, marks) {
        uint32_t marker = marker_of(engine, request, mark->method);
        mark->stands =
            marker ? would_have_marked(engine, request, marker, mark->method) : request->order != ANSWERS_UNMARKED;
        lacks_marker |= !marker;
        lifts |= !mark->stands;
    }
    // The recorded order shows the recorded marks.
    if (lifts && settled.order == ANSWERS_IN_ORDER)
        settled.order = ANSWERS_FIRST;
    struct compile_result result;
    do
        result = compile_once(engine, &settled);
    while (result.side.result != RESULT_ERROR && marks_restore(marks, &result.compilation.marks));
    result.has_marks_without_marker = lacks_marker;
    result.side.reusable &= !lifts;
    if (!lifts && engine->is_stored_context &&
        (settled.order != ANSWERS_IN_ORDER || !(request->input.context->flags & CONTEXT_AMBIGUOUS)))
        note_marks_made(engine, &result);
    return result;
}
