// Runs a pass as a job of the pool, with a group for each pack.
#include "replay/engine/pass.h"

#include "replay/engine/internal.h"

struct running_pass {
    struct engine *engine;
    struct pass *pass;
};

static bool work(void *state, struct task task, struct buffer *reply, struct error *error)
{
    const struct running_pass *running = state;
    const struct pass *pass = running->pass;
    if (pass->new_jit_for_each_pack && task.item == 0)
        worker_restart();
    struct context_id id = selected_id(&pass->packs->items[task.group], task.item);
    const struct worker_state *worker = engine_begin(running->engine, (struct compile_input){.id = id});
    if (worker)
        pass->work(pass->state, worker, task, reply);
    return engine_take_failure(running->engine, error);
}

static bool receive(void *state, struct task task, struct reader *reply, struct error *error)
{
    struct pass *pass = ((struct running_pass *)state)->pass;
    progress_step(&pass->progress);
    return pass->receive(pass->state, task, reply, error);
}

static int by_value(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return COMPARE(first, second);
}

// Other settings take a new worker, so the packs that have the same ones go together, where the first of them is.
static const uint32_t *order_by_settings(const struct engine *engine, const selected_packs *packs, struct arena *arena)
{
    uint64_t *ranked = arena_new(arena, uint64_t, packs->count);
    LOCAL_MAP(ranks);
    for (uint32_t i = 0; i < packs->count; i++) {
        const struct engine_config *config = engine->config;
        uint64_t key = jit_settings_hash(side_sources(config, config->settings, packs->items[i].pack->process)).low;
        map_add(&ranks, key, ranks.count + 1);
        ranked[i] = map_get(&ranks, key) << 32 | i;
    }
    qsort(ranked, packs->count, sizeof *ranked, by_value);
    uint32_t *order = arena_new(arena, uint32_t, packs->count);
    for (size_t i = 0; i < packs->count; i++)
        order[i] = (uint32_t)ranked[i];
    return order;
}

bool pass_run(struct engine *engine, struct pass *pass, struct error *error)
{
    LOCAL_ARENA(arena);
    pass->packs = pass->packs ? pass->packs : &engine->selection.packs;
    uint32_t *sizes = arena_new(&arena, uint32_t, pass->packs->count);
    uint64_t total = 0;
    for (size_t i = 0; i < pass->packs->count; i++)
        total += sizes[i] = (uint32_t)pass->packs->items[i].positions.count;
    pass->progress = progress_start(total);
    bool done =
        pool_run(&(struct pool_job){.state = &(struct running_pass){engine, pass},
                                    .work = work,
                                    .receive = receive,
                                    .group_sizes = sizes,
                                    .group_order = order_by_settings(engine, pass->packs, &arena),
                                    .group_count = (uint32_t)pass->packs->count,
                                    .workers = pass->workers ? pass->workers : (unsigned)engine->config->workers,
                                    .limits = pass->limits ? *pass->limits : engine->config->limits,
                                    .whole_groups = pass->new_jit_for_each_pack,
                                    .stop = pass->stop},
                 error);
    progress_hide(&pass->progress);
    return done;
}

struct compiling {
    struct compile_result (*compile_one)(const struct worker_state *worker);
    const selected_packs *packs;
    struct side_result **results;
};

static void compile_context(void *state, const struct worker_state *worker, UNUSED struct task task,
                            struct buffer *reply)
{
    struct side_result result = ((struct compiling *)state)->compile_one(worker).side;
    buffer_append(reply, &result, sizeof result);
}

static bool keep_result(void *state, struct task task, struct reader *reply, struct error *error)
{
    const struct compiling *compiling = state;
    uint16_t position = compiling->packs->items[task.group].positions.items[task.item];
    reader_copy(reply, &compiling->results[task.group][position], sizeof(struct side_result));
    return !reply->failed || fail(error, "a worker sent a result that makes no sense");
}

struct side_result **pass_compile(struct engine *engine, struct pass pass,
                                  struct compile_result (*compile_one)(const struct worker_state *worker),
                                  struct arena *arena, struct error *error)
{
    const selected_packs *packs = pass.packs ? pass.packs : &engine->selection.packs;
    struct compiling compiling = {compile_one, packs, arena_new(arena, struct side_result *, packs->count)};
    for (size_t i = 0; i < packs->count; i++)
        compiling.results[i] = arena_new(arena, struct side_result, packs->items[i].pack->count);
    pass.state = &compiling;
    pass.work = compile_context;
    pass.receive = keep_result;
    return pass_run(engine, &pass, error) ? compiling.results : NULL;
}
