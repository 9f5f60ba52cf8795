// The pool of workers, with tasks that crash, hang and restart.
#include "support/process/pool.h"
#include "support/process/worker.h"
#include "support/random.h"
#include "tests/unit/helpers/testing.h"

#include <unistd.h>

enum {
    GROUPS = 6,
    MOST_ITEMS = 12,
};

enum plan {
    SUCCEEDS,
    CRASHES,
    EXITS,
    RESTARTS,
    PLANS,
};

struct random_job {
    enum plan plans[GROUPS][MOST_ITEMS];
    unsigned replies[GROUPS][MOST_ITEMS];
    pid_t workers[GROUPS][MOST_ITEMS];
};

struct outcome {
    int signal, exit_code;
    pid_t worker;
};

static bool follow_plan(void *state, struct task task, struct buffer *reply, struct error *error)
{
    (void)error;
    enum plan plan = ((struct random_job *)state)->plans[task.group][task.item];
    if (plan == RESTARTS)
        worker_restart();
    const struct crash *crash = step_begin(STEP_FOREIGN, 1);
    if (!crash && plan == CRASHES)
        abort();
    if (!crash && plan == EXITS)
        _exit(7);
    if (!crash)
        step_end();
    struct outcome outcome = {crash ? crash->signal : 0, crash ? crash->exit_code : 0, getpid()};
    buffer_append(reply, &outcome, sizeof outcome);
    return true;
}

static bool check_outcome(void *state, struct task task, struct reader *reply, struct error *error)
{
    (void)error;
    struct random_job *job = state;
    struct outcome outcome;
    reader_copy(reply, &outcome, sizeof outcome);
    assert_int_equal(outcome.signal, job->plans[task.group][task.item] == CRASHES ? SIGABRT : 0);
    assert_int_equal(outcome.exit_code, job->plans[task.group][task.item] == EXITS ? 7
                                        : outcome.signal                           ? EXIT_FAILURE
                                                                                   : 0);
    job->replies[task.group][task.item]++;
    job->workers[task.group][task.item] = outcome.worker;
    return true;
}

static void run_random_job(struct random_job *state, const uint32_t *sizes, unsigned workers, bool whole_groups)
{
    struct pool_job job = {state,
                           follow_plan,
                           check_outcome,
                           sizes,
                           .group_count = GROUPS,
                           .workers = workers,
                           .whole_groups = whole_groups};
    struct error error;
    assert_true(pool_run(&job, &error));
    for (uint32_t group = 0; group < GROUPS; group++)
        for (uint32_t item = 0; item < MOST_ITEMS; item++)
            assert_int_equal(state->replies[group][item], item < sizes[group]);
}

TEST(every_task_replies_once_whatever_becomes_of_its_workers)
{
    for (uint64_t seed = 1; seed <= 6; seed++) {
        struct random_job job = {.replies = {{0}}};
        uint32_t sizes[GROUPS];
        uint64_t random = seed;
        for (size_t group = 0; group < GROUPS; group++) {
            sizes[group] = (uint32_t)random_below(&random, MOST_ITEMS + 1);
            for (size_t item = 0; item < MOST_ITEMS; item++)
                job.plans[group][item] = random_below(&random, 4) ? SUCCEEDS : (enum plan)random_below(&random, PLANS);
        }
        run_random_job(&job, sizes, 1 + (unsigned)seed % 3, seed % 2);
    }
}

TEST(a_whole_group_that_restarts_has_a_new_worker_to_itself)
{
    struct random_job job = {.replies = {{0}}};
    uint32_t sizes[GROUPS];
    for (size_t group = 0; group < GROUPS; group++) {
        sizes[group] = MOST_ITEMS;
        job.plans[group][0] = RESTARTS;
    }
    run_random_job(&job, sizes, 3, true);
    for (size_t group = 0; group < GROUPS; group++) {
        assert_int_equal(job.workers[group][0], job.workers[group][MOST_ITEMS - 1]);
        assert_int_not_equal(job.workers[group][0], job.workers[(group + 1) % GROUPS][0]);
    }
}

// Of four steps with one key, the third hangs. Another key follows.
static bool hang_in_third_step(void *state, struct task task, struct buffer *reply, struct error *error)
{
    (void)state, (void)task, (void)error;
    for (unsigned i = 0; i < 5; i++) {
        const struct crash *crash = step_begin(STEP_FOREIGN, i / 4);
        while (!crash && i == 2)
            pause();
        if (!crash)
            step_end();
        buffer_byte(reply, !crash ? '.' : crash->timed_out ? 'T' : '?');
    }
    return true;
}

TEST(a_step_that_hung_is_left_out_with_the_later_ones_of_its_key)
{
    struct buffer reply = {0};
    struct error error;
    assert_true(run_in_child(hang_in_third_step, NULL, (struct limits){.seconds = 0.5}, &reply, &error));
    assert_string_equal(buffer_string(&reply), "..TT.");
    buffer_free(&reply);
}

static bool fail_or_crash(void *crashes, struct task task, struct buffer *reply, struct error *error)
{
    (void)task, (void)reply;
    if (crashes)
        abort();
    *error = (struct error){"the task's own words"};
    return false;
}

TEST(a_failure_of_our_own_code_ends_the_job_with_its_cause)
{
    struct error error;
    assert_false(run_in_child(fail_or_crash, NULL, (struct limits){0}, &(struct buffer){0}, &error));
    assert_string_equal(error.message, "the task's own words");
    assert_false(run_in_child(fail_or_crash, &error, (struct limits){0}, &(struct buffer){0}, &error));
    assert_contains(error.message, "own code, of SIGABRT");
}

RUN_TESTS(cmocka_unit_test(every_task_replies_once_whatever_becomes_of_its_workers),
          cmocka_unit_test(a_whole_group_that_restarts_has_a_new_worker_to_itself),
          cmocka_unit_test(a_step_that_hung_is_left_out_with_the_later_ones_of_its_key),
          cmocka_unit_test(a_failure_of_our_own_code_ends_the_job_with_its_cause))
