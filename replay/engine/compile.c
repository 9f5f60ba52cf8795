// Runs the JIT once: gives it its answers, and then relocates and digests its output.
#include "diff/relocation/relocation.h"
#include "diff/throughput/instruction_count.h"
#include "diff/verdict.h"
#include "jitiface/jit/libraries.h"
#include "jitiface/replayer/synthesize.h"
#include "replay/engine/internal.h"
#include "support/random.h"

enum {
    STACK_WORDS = 16 << 10,
};

struct compile_request usual_request(const struct worker_state *worker, enum side_index side, enum answer_order order)
{
    return (struct compile_request){.side = side,
                                    .order = order,
                                    .input = worker->input,
                                    .settings = &worker->input.settings[side],
                                    .rebase = side == DIFF ? worker->engine->config->rebase : 0};
}

struct setting_sources request_sources(const struct engine *engine, const struct compile_request *request)
{
    return side_sources(engine->config, request->settings, request->input.context->process);
}

// An edited context may have a process of its own, but its handles are still those of the stored one.
static struct found_answer borrow(struct engine *engine, const struct compile_input *input, struct key key)
{
    struct context borrower = *input->context;
    borrower.process = process_of(engine, input->id);
    if (engine->failed || !borrower.process || !context_can_borrow(&borrower))
        return (struct found_answer){0};
    const struct borrow_index *index =
        borrow_cache_get(&engine->borrow_cache, selection_store(&engine->selection, input->id.collection),
                         borrower.process, &engine->error);
    engine->failed = !index;
    struct borrowed_answer answer = index ? borrow_index_answer(index, &borrower, input->id.index, key, &engine->arena)
                                          : (struct borrowed_answer){0};
    return (struct found_answer){!answer.entry    ? ANSWER_NONE
                                 : answer.made_up ? ANSWER_MADE_UP
                                                  : ANSWER_BORROWED,
                                 answer.entry};
}

const struct entry *worker_borrow(const struct worker_state *worker, struct key key)
{
    return borrow(worker->engine, &worker->input, key).entry;
}

struct answering {
    struct engine *engine;
    const struct compile_request *request;
};

static struct found_answer find_answer(void *state, const struct unanswered *query)
{
    const struct compile_request *request = ((struct answering *)state)->request;
    bool may_add = !request->input.own_answers_only;
    struct found_answer found = {0};
    if (may_add && !request->has_other_handles)
        found = borrow(((struct answering *)state)->engine, &request->input, query->key);
    if (!found.origin && request->source.find)
        found = request->source.find(request->source.state, query);
    return !found.origin && may_add ? synthesize_counters(query) : found;
}

// Fills the stack where the JIT's frames are about to be.
__attribute__((noinline, no_sanitize("address"))) static void fill_stack(uint64_t seed)
{
    uint64_t words[STACK_WORDS];
    if (seed == GARBAGE_ZEROES)
        memset(words, 0, sizeof words);
    else
        for (size_t i = 0; i < STACK_WORDS; i++)
            words[i] = random_next(&seed);
    __asm__ volatile("" : : "r"(words) : "memory");
}

// NULL where the side has no spare instance with a state of its own.
static struct jit *jit_for(struct engine *engine, const struct compile_request *request)
{
    struct jit *main = &engine->sides.items[request->side].jit,
               *spare = &engine->spare_jits[request->side][request->instance];
    struct error ignored;
    if (request->instance == JIT_MAIN)
        return main;
    if (!spare->libraries && !jit_open_again(spare, main, &ignored))
        return NULL;
    return spare->get_compiler && !spare->libraries->failed ? spare : NULL;
}

// Names the compile across a crash. The order of a task's compiles cannot, since caches decide which of them run.
static uint64_t step_key(const struct compile_request *request)
{
    const uint64_t parts[] = {request->side,         request->instance,       request->order,
                              request->input.number, request->input.id.index, request->rebase,
                              request->heap_garbage, request->stack_garbage,  request->has_other_handles};
    return hash_bytes(parts, sizeof parts).low;
}

static void run_jit(struct engine *engine, struct jit *jit, struct compile_result *result)
{
    const struct compile_request *request = &result->request;
    struct instruction_counter *counter = request->instance == JIT_MAIN ? engine->counters[request->side] : NULL;
    struct replay_options options = {.order = request->order,
                                     .rebase = request->rebase,
                                     .settings = request->settings,
                                     .ignore_recorded_settings = engine->config->ignore_stored_config,
                                     .context_number = request->input.number,
                                     .garbage_seed = request->heap_garbage,
                                     .marks = request->marks ? *request->marks : (inherited_marks){0},
                                     .source = {find_answer, &(struct answering){engine, request}},
                                     .observe = request->log ? call_log_observe : NULL,
                                     .observer = request->log};
    struct error error;
    bool started = jit_start(jit, request_sources(engine, request), &error); // No part of any compile's count.
    if (started && request->log)
        call_log_begin(request->log, request->side, context_method(request->input.context));
    if (started && request->before)
        request->before(&engine->worker, jit);
    if (request->stack_garbage)
        fill_stack(request->stack_garbage);
    if (counter)
        instruction_counter_start(counter);
    bool ran = started && replay_compile(&engine->replayer, jit, request->input.context, &options, &engine->arena,
                                         &result->compilation, &error);
    result->side.instructions = counter ? instruction_counter_stop(counter) : 0;
    bool may_share = engine->is_isolated || request->instance != JIT_MAIN;
    if (!ran || !(may_share || libraries_check(jit->libraries, &error)))
        engine_fail(engine, &error);
}

static void finish_code(struct compilation *compilation, struct arena *arena)
{
    struct error error;
    if (output_relocate(&compilation->output, NULL, arena, &error)) {
        compilation->summary.digest = output_digest(&compilation->output, arena);
    } else {
        compilation->summary = (struct summary){.outcome = OUTCOME_INVALID};
        compilation->failure = arena_string(arena, error.message);
    }
}

static enum result result_of(const struct summary *summary, const struct summary *recorded)
{
    switch (summary->outcome) {
    case OUTCOME_CODE:
    case OUTCOME_THREW:
        return RESULT_SUCCESS;
    case OUTCOME_REJECTED:
        return recorded->outcome == OUTCOME_REJECTED && recorded->result == summary->result ? RESULT_SUCCESS
                                                                                            : RESULT_ERROR;
    case OUTCOME_SKIPPED:
        return RESULT_SKIPPED;
    case OUTCOME_MISS:
        return RESULT_MISS;
    default:
        return RESULT_ERROR;
    }
}

struct compile_result compile_once(struct engine *engine, const struct compile_request *request)
{
    struct jit *jit = jit_for(engine, request);
    struct compile_result result = {
        .request = *request, .compilation.summary.outcome = jit ? OUTCOME_CRASH : OUTCOME_SKIPPED, .printed = ""};
    struct compilation *compilation = &result.compilation;
    if (jit && !engine->failed && jit_has_other_settings(jit, request_sources(engine, request)))
        worker_restart();
    if (jit && !engine->failed && !(result.crash = step_begin(STEP_FOREIGN, step_key(request)))) {
        run_jit(engine, jit, &result);
        step_end();
        engine->printed.size = 0;
        worker_take_printed(&engine->printed);
        result.printed_size = engine->printed.size;
        if (result.printed_size)
            result.printed = arena_copy(&engine->arena, engine->printed.bytes, result.printed_size);
    }
    if (compilation->summary.outcome == OUTCOME_CODE)
        finish_code(compilation, &engine->arena);
    result.side.summary = compilation->summary;
    result.side.result = result_of(&compilation->summary, &request->input.context->recorded);
    result.was_counted = engine->counters[request->side] != NULL;
    result.side.borrowed = compilation->borrowed;
    result.side.made_up = compilation->made_up;
    result.side.reusable = jit && result.side.result == RESULT_SUCCESS && !compilation->added.count &&
                           !compilation->read_settings && !result.printed_size && !jit->libraries->has_untried;
    return result;
}
