// Opens the engine, and keeps track of a worker's present context.
#include "replay/engine/internal.h"

#include "jitiface/description/catalog.h"
#include "support/print.h"

#include <sys/stat.h>

struct engine *engine_create(const struct engine_config *config)
{
    struct engine *engine = allocate_zeroed(1, sizeof *engine);
    engine->config = engine->sides.config = config;
    engine->remade_marks = allocate_shared(REMADE_SLOTS * sizeof *engine->remade_marks);
    engine->borrow_cache.only_in_memory = config->no_cache;
    return engine;
}

// A context's words mean something only under the description that it was recorded with, so that one is always used.
static bool check_interface_files(const struct engine *engine, struct error *error)
{
    vector_each (path, &engine->config->interface_files) {
        struct interface *given = interface_from_file(*path, error);
        if (!given)
            return false;
        vector_each (collection, &engine->selection.collections)
            vector_each (stored, &collection->store.interfaces)
                if (strcmp((*stored)->abi.guid, given->abi.guid) == 0 && !hash_equal((*stored)->hash, given->hash))
                    print_warning("%s replays with the description that it holds, which differs from %s; record again "
                                  "to use that",
                                  collection->store.path, *path);
        interface_free(given);
    }
    return true;
}

static bool check_named_once(const word_list *paths, struct error *error)
{
    LOCAL_MAP(files);
    vector_each (path, paths) {
        struct stat status;
        if (stat(*path, &status) == 0 && !map_add(&files, hash_word(hash_word(0, status.st_dev), status.st_ino), 1))
            return fail(error, "%s is named twice, so its contexts would count twice", *path);
    }
    return true;
}

enum exit_code engine_open(struct engine *engine, const struct selector *selector, struct error *error)
{
    struct selection *selection = &engine->selection;
    if (!selection_open(selection, selector, error) || !check_named_once(&selector->paths, error) ||
        !check_interface_files(engine, error))
        return EXIT_FATAL;
    selection_warn(selection, REPLAYING_FEATURES | (engine->config->no_borrow ? 0 : BORROWING_FEATURES));
    enum exit_code code = sides_open(&engine->sides, selection, error);
    if (code != EXIT_CLEAN)
        return code;
    bool usable =
        sides_select(&engine->sides, selection, error) && sides_check_settings(&engine->sides, selection, error);
    return usable ? EXIT_CLEAN : EXIT_FATAL;
}

void engine_free(struct engine *engine)
{
    sides_close(&engine->sides);
    selection_close(&engine->selection);
    free_shared(engine->remade_marks, REMADE_SLOTS * sizeof *engine->remade_marks);
    arena_free(&engine->arena);
    context_names_free(&engine->names);
    replayer_free(&engine->replayer);
    borrow_cache_free(&engine->borrow_cache);
    markers_free(&engine->markers);
    map_free(&engine->mark_verdicts);
    buffer_free(&engine->printed);
    free(engine);
}

const struct engine_config *engine_config(const struct engine *engine)
{
    return engine->config;
}

const struct sides *engine_sides(const struct engine *engine)
{
    return &engine->sides;
}

struct selection *engine_selection(struct engine *engine)
{
    return &engine->selection;
}

void engine_count_instructions(struct engine *engine, enum side_index side, struct instruction_counter *counter)
{
    engine->counters[side] = counter;
}

void engine_fail(struct engine *engine, const struct error *error)
{
    if (!engine->failed)
        engine->error = *error;
    engine->failed = true;
}

bool engine_has_failed(const struct engine *engine)
{
    return engine->failed;
}

bool engine_take_failure(struct engine *engine, struct error *error)
{
    if (!engine->failed)
        return true;
    engine->failed = false;
    *error = engine->error;
    return false;
}

const struct process *process_of(const struct engine *engine, struct context_id id)
{
    return id.index ? store_pack_of(selection_store(&engine->selection, id.collection), id.index)->process : NULL;
}

bool engine_prepare(struct engine *engine, struct context_id id, struct error *error)
{
    const struct context *context = selection_read(&engine->selection, id, error);
    struct store *store = selection_store(&engine->selection, id.collection);
    bool has_marks = context && !tier_is_min_opts(context->tier) && !(context->flags & CONTEXT_AHEAD_OF_TIME);
    uint32_t none; // To look for method 0 is to read the whole process.
    return context && (!has_marks || markers_find(&engine->markers, store, context->process, 0, &none, error)) &&
           (engine->config->no_borrow || !context_can_borrow(context) ||
            borrow_cache_get(&engine->borrow_cache, store, context->process, error));
}

static void work_out_settings(struct engine *engine, const struct compile_input *input)
{
    const struct process *process = input->context->process;
    struct hash key = {as_word(process), 0};
    for (size_t side = 0; side < engine->sides.count; side++) {
        struct hash own = jit_settings_hash(side_sources(engine->config, &input->settings[side], process));
        key = hash_more(key, &own, sizeof own);
    }
    for (size_t side = 0; !hash_equal(key, engine->settings_key) && side < engine->sides.count; side++)
        engine->worker.settings[side] = side_settings(
            &engine->sides.items[side], side_sources(engine->config, &input->settings[side], process), process);
    engine->settings_key = key;
}

const struct worker_state *engine_begin(struct engine *engine, struct compile_input input)
{
    engine->is_stored_context = !input.context;
    if (!engine->failed && !input.context)
        engine->failed = !(input.context = selection_read(&engine->selection, input.id, &engine->error));
    if (engine->failed)
        return NULL;
    input.number = input.number ? input.number : input.id.index;
    input.settings = input.settings ? input.settings : engine->config->settings;
    input.own_answers_only |= engine->config->no_borrow;
    arena_reset(&engine->arena);
    engine->names.context = NULL;
    work_out_settings(engine, &input);
    engine->worker.engine = engine;
    engine->worker.input = input;
    engine->worker.arena = &engine->arena;
    worker_note((uint64_t)input.id.collection << 32 | input.id.index);
    return &engine->worker;
}

struct context_names *worker_names(const struct worker_state *worker)
{
    struct context_names *names = &worker->engine->names;
    if (!names->context)
        context_names_load(names, worker->input.context);
    return names;
}

context_ids earlier_contexts_of(const struct worker_state *worker, const struct compile_result *result)
{
    const struct history *history = result->crash ? &result->crash->history : worker_history();
    uint32_t collection = worker->input.id.collection;
    context_ids earlier = {0};
    for (uint64_t i = history->count - MIN(history->count, MAX_HISTORY); i + 1 < history->count; i++) {
        uint64_t label = history->labels[i % MAX_HISTORY];
        // A JIT may have overwritten the history.
        if (label >> 32 == collection &&
            (uint32_t)label - 1 < selection_store(&worker->engine->selection, collection)->context_count)
            arena_push(worker->arena, &earlier, (struct context_id){collection, (uint32_t)label});
    }
    return earlier;
}
