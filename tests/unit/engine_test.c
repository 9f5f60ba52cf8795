// The engine, on a JIT that needs no .NET.
#include "replay/engine/pass.h"
#include "tests/unit/helpers/testing.h"
#include "tests/unit/helpers/toy.h"

static struct compile_result compile_base(const struct worker_state *worker)
{
    return compile_side(worker, BASE, ANSWERS_FIRST);
}

static struct compile_result compile_diff(const struct worker_state *worker)
{
    return compile_side(worker, DIFF, ANSWERS_FIRST);
}

// The collections here are one pack.
static struct side_result *results_of(struct engine *engine,
                                      struct compile_result (*compile_one)(const struct worker_state *))
{
    struct error error;
    struct side_result **results =
        pass_compile(engine, (struct pass){0}, compile_one, &engine_selection(engine)->arena, &error);
    if (!results)
        fail_msg("%s", error.message);
    return results ? results[0] : NULL;
}

TEST(a_crash_a_hang_and_a_miss_each_cost_one_context)
{
    struct toy toy;
    toy_open(&toy, (const char *[]){IL_ADD IL_RETURN, IL_CRASH IL_RETURN, IL_HANG IL_RETURN, IL_MISS IL_RETURN,
                                    IL_RETURN, NULL});
    toy.config.limits.seconds = 1;
    struct engine *engine = toy_engine(&toy);
    const struct side_result *results = results_of(engine, compile_base);
    const enum result expected[] = {RESULT_SUCCESS, RESULT_ERROR, RESULT_ERROR, RESULT_MISS, RESULT_SUCCESS};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(results[i].result, expected[i]);
    assert_int_equal(results[0].summary.metrics[METRIC_CODE_BYTES], strlen(IL_ADD IL_RETURN));
    engine_free(engine);
    toy_close(&toy);
}

TEST(each_side_can_be_compiled_in_a_pass_of_its_own)
{
    struct toy toy;
    toy_open(&toy, (const char *[]){IL_ADD IL_RETURN, IL_XOR IL_RETURN, NULL});
    toy_add_diff_side(&toy);
    struct engine *engine = toy_engine(&toy);
    const struct side_result *base = results_of(engine, compile_base), *diff = results_of(engine, compile_diff);
    assert_true(summaries_match(&base[0].summary, &diff[0].summary));
    assert_false(summaries_match(&base[1].summary, &diff[1].summary));
    engine_free(engine);
    toy_close(&toy);
}

TEST(an_isolated_compile_sees_only_the_earlier_contexts_that_it_is_given)
{
    struct toy toy;
    toy_open(&toy, (const char *[]){IL_DUP IL_RETURN, IL_CRASH IL_RETURN, IL_NOT IL_RETURN, NULL});
    struct engine *engine = toy_engine(&toy);
    const struct worker_state *worker = engine_begin(engine, (struct compile_input){.id = {0, 3}});
    struct compile_request request = usual_request(worker, BASE, ANSWERS_IN_ORDER);
    struct context_id dup = {0, 1}, crashing = {0, 2};

    struct compile_result after =
        compile_isolated(worker, &request, &(context_ids){&dup, .count = 1}, toy.config.limits);
    assert_int_equal(after.side.result, RESULT_ERROR);
    assert_int_equal(after.crash->signal, SIGABRT);
    assert_int_equal(compile_isolated(worker, &request, &(context_ids){0}, toy.config.limits).side.result,
                     RESULT_SUCCESS);
    after = compile_isolated(worker, &request, &(context_ids){&crashing, .count = 1}, toy.config.limits);
    assert_int_equal(after.side.result, RESULT_SKIPPED);
    assert_false(engine_has_failed(engine));
    engine_free(engine);
    toy_close(&toy);
}

static struct found_answer answer_size(void *asked, const struct unanswered *query)
{
    *(uint64_t *)asked = query->key.words[0];
    return (struct found_answer){ANSWER_MADE_UP, entry_of_words(query->key, &(uint64_t){8}, 1, query->arena)};
}

TEST(a_source_answers_what_the_context_lacks_and_the_log_keeps_that)
{
    struct toy toy;
    toy_open(&toy, (const char *[]){IL_MISS IL_RETURN, NULL});
    struct engine *engine = toy_engine(&toy);
    const struct worker_state *worker = engine_begin(engine, (struct compile_input){.id = {0, 1}});
    struct compile_request request = usual_request(worker, BASE, ANSWERS_IN_ORDER);
    struct call_log log = call_log_create(true);
    request.log = &log;
    assert_contains(compile_isolated(worker, &request, &(context_ids){0}, toy.config.limits).compilation.failure,
                    "getClassSize");
    assert_contains(log.shared->calls[log.shared->call_count - 1].text, "has no recorded answer");

    uint64_t *asked = allocate_shared(sizeof *asked);
    request.source = (struct answer_source){answer_size, asked};
    call_log_clear(&log);
    struct side_result result = compile_isolated(worker, &request, &(context_ids){0}, toy.config.limits).side;
    assert_int_equal(result.result, RESULT_SUCCESS);
    assert_int_equal(result.made_up, 1);
    assert_false(result.reusable);
    struct usage usage = call_log_usage(&log, worker->arena);
    assert_int_equal(usage.entries.items[usage.entries.count - 1]->words[0], *asked);
    assert_int_equal(usage.phase, PHASE_EMITTING);
    free_shared(asked, sizeof *asked);
    call_log_free(&log);
    engine_free(engine);
    toy_close(&toy);
}

RUN_TESTS(cmocka_unit_test(a_crash_a_hang_and_a_miss_each_cost_one_context),
          cmocka_unit_test(each_side_can_be_compiled_in_a_pass_of_its_own),
          cmocka_unit_test(an_isolated_compile_sees_only_the_earlier_contexts_that_it_is_given),
          cmocka_unit_test(a_source_answers_what_the_context_lacks_and_the_log_keeps_that))
