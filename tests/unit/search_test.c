// The minimizer's search, on a JIT that needs no .NET.
#include "replay/minimize/method.h"
#include "replay/minimize/search.h"
#include "support/random.h"
#include "tests/unit/helpers/testing.h"
#include "tests/unit/helpers/toy.h"

struct minimized {
    uint32_t il_bytes; // That are not nops.
    size_t earlier_count;
    uint32_t first_earlier;
    enum finding_kind kind;
};

// Minimizes the last context, after all the others.
static struct minimized minimize_last(const struct toy *toy)
{
    struct engine *engine = toy_engine(toy);
    struct trials trials = trials_create(engine, (struct minimize_config){0});
    struct search search = {.trials = &trials};
    struct error error;
    struct context_id last = {0, (uint32_t)engine_selection(engine)->context_count};
    search.best = repro_of(last, selection_read(engine_selection(engine), last, &error), &toy->config);
    for (uint32_t index = 1; index < last.index; index++)
        arena_push(&search.arena, &search.best.earlier, (struct context_id){0, index});
    trials.isolated = last.index > 1;
    assert_true(trials_repeat(&trials, &search.best, 1, &search.result, &error));
    assert_true(search.result.found);
    struct arena goal_arena = search.result.arena;
    trials.rules.goal = search.result.finding;
    search.result.arena = (struct arena){0};

    assert_true(search_run(&search, &error));
    const struct repro *best = &search.best;
    struct minimized minimized = {method_size(&best->context, context_method(&best->context)), best->earlier.count,
                                  best->earlier.count ? best->earlier.items[0].index : 0, search.result.finding.kind};
    arena_free(&goal_arena);
    search_free(&search);
    trials_free(&trials);
    engine_free(engine);
    return minimized;
}

TEST(a_crash_is_cut_down_to_its_statement_wherever_that_lies)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t random = seed, count = 2 + random_below(&random, 12), place = random_below(&random, count);
        struct buffer body = {0};
        for (uint64_t i = 0; i < count; i++)
            buffer_text(&body, i == place ? IL_CRASH : random_below(&random, 2) ? IL_ADD : IL_XOR);
        buffer_text(&body, IL_RETURN);
        struct toy toy;
        toy_open(&toy, (const char *[]){buffer_string(&body), NULL});
        toy.config.workers = 1 + seed % 2;
        struct minimized minimized = minimize_last(&toy);
        assert_int_equal(minimized.kind, FINDING_FAILURE);
        assert_int_equal(minimized.il_bytes, strlen(IL_CRASH IL_RETURN));
        toy_close(&toy);
        buffer_free(&body);
    }
}

TEST(a_diff_keeps_its_edit)
{
    struct toy toy;
    toy_open(&toy, (const char *[]){IL_ADD IL_XOR IL_ADD IL_DUP IL_RETURN, NULL});
    toy_add_diff_side(&toy);
    struct minimized minimized = minimize_last(&toy);
    assert_int_equal(minimized.kind, FINDING_DIFF);
    assert_in_range(minimized.il_bytes, strlen(IL_XOR IL_RETURN), strlen(IL_XOR IL_ADD IL_RETURN));
    toy_close(&toy);
}

TEST(only_the_earlier_context_that_matters_stays)
{
    struct toy toy;
    toy_open(&toy, (const char *[]){IL_ADD IL_RETURN, IL_XOR IL_RETURN, IL_DUP IL_RETURN, IL_MISS IL_RETURN,
                                    IL_ADD IL_NOT IL_RETURN, NULL});
    struct minimized minimized = minimize_last(&toy);
    assert_int_equal(minimized.earlier_count, 1);
    assert_int_equal(minimized.first_earlier, 3);
    assert_int_equal(minimized.il_bytes, strlen(IL_NOT IL_RETURN));
    toy_close(&toy);
}

RUN_TESTS(cmocka_unit_test(a_crash_is_cut_down_to_its_statement_wherever_that_lies),
          cmocka_unit_test(a_diff_keeps_its_edit), cmocka_unit_test(only_the_earlier_context_that_matters_stays))
