// Simulated executions of several processes, as `perf script` would print them. The profile must hold what really ran.
//
// Every process has its methods at the same addresses. Function 0 stands for all external code.
#include "diff/profile/profile.h"
#include "support/buffer.h"
#include "support/random.h"

#include "tests/unit/helpers/memory_file.h"
#include "tests/unit/helpers/testing.h"

#include <inttypes.h>

enum {
    PROCESSES = 3,
    FUNCTIONS = 5,
    SIZE = 32, // Each instruction is one byte.
    DEEPEST = 6,
    BRANCHES = 8,
    SAMPLES = 60,
};

struct place {
    uint32_t function, offset;
};

struct counts {
    uint64_t samples[SIZE], runs[SIZE];
    uint64_t ranges_by_caller[FUNCTIONS]; // The nearest caller that is another method, or 0.
};

struct simulation {
    uint64_t random;
    bool chains;
    struct buffer text;
    struct counts counts[PROCESSES][FUNCTIONS];
    uint64_t external_samples;
};

struct thread {
    uint32_t process;
    struct place stack[DEEPEST];
    size_t depth; // The index of the place that runs.
};

static struct error error;

static uint64_t address_of(struct place place)
{
    return (place.function ? 0x7f0000000000 + (uint64_t)place.function * 0x1000 : 0x400000) + place.offset;
}

static uint64_t method_of(uint32_t process, uint32_t function)
{
    return 10 * process + function;
}

static uint32_t below(struct simulation *simulation, uint32_t limit)
{
    return (uint32_t)random_below(&simulation->random, limit);
}

static uint32_t caller_of(const struct thread *thread)
{
    for (size_t i = thread->depth; i--;)
        if (thread->stack[i].function && thread->stack[i].function != thread->stack[thread->depth].function)
            return thread->stack[i].function;
    return 0;
}

// A call, a return or a jump. No method calls itself, directly or through external code alone: its return would look
// like a jump, or like the call that left it.
static void branch(struct simulation *simulation, struct thread *thread)
{
    struct place *place = &thread->stack[thread->depth];
    uint32_t choice = below(simulation, 3), callee = below(simulation, FUNCTIONS);
    bool recurs = callee == place->function || (!place->function && callee == caller_of(thread));
    if (choice == 0 && thread->depth + 1 < DEEPEST && !recurs && place->offset + 1 < SIZE) {
        place->offset++;
        thread->stack[++thread->depth] = (struct place){callee, 0};
    } else if (choice == 1 && thread->depth) {
        thread->depth--;
    } else {
        place->offset = 1 + below(simulation, SIZE - 1);
    }
}

// Runs to the next branch and takes it.
static struct trace_branch step(struct simulation *simulation, struct thread *thread, bool counted)
{
    struct place *place = &thread->stack[thread->depth];
    struct counts *counts = &simulation->counts[thread->process][place->function];
    uint32_t first = place->offset;
    place->offset += below(simulation, SIZE - first);
    for (uint32_t offset = first; offset <= place->offset; offset++)
        counts->runs[offset] += counted;
    counts->ranges_by_caller[caller_of(thread)] += counted;
    struct place from = *place;
    branch(simulation, thread);
    return (struct trace_branch){{.address = address_of(from)}, {.address = address_of(thread->stack[thread->depth])}};
}

static void sample(struct simulation *simulation, struct thread *thread)
{
    struct trace_branch branches[BRANCHES];
    for (size_t i = 0; i < BRANCHES; i++)
        branches[i] = step(simulation, thread, i > 0);
    struct place place = thread->stack[thread->depth];
    simulation->counts[thread->process][place.function].samples[place.offset]++;
    simulation->external_samples += !place.function;

    struct buffer *text = &simulation->text;
    buffer_printf(text, "my app %u/%u 5.000001: 1000 cycles:", 100 + thread->process, 200 + thread->process);
    if (simulation->chains) {
        for (size_t i = thread->depth + 1; i--;)
            buffer_printf(text, "\n\t%16" PRIx64 " [unknown] (/tmp/perf-%u.map)", address_of(thread->stack[i]),
                          100 + thread->process);
        buffer_byte(text, '\n');
    } else {
        buffer_printf(text, " %16" PRIx64, address_of(place));
    }
    for (size_t i = BRANCHES; i--;)
        buffer_printf(text, " 0x%" PRIx64 "/0x%" PRIx64 "/P/-/-/0 ", branches[i].from.address, branches[i].to.address);
    buffer_text(text, simulation->chains ? "\n\n" : "\n");
}

static struct profile *parse(const struct buffer *text)
{
    struct code_map code = {0};
    for (uint32_t process = 0; process < PROCESSES; process++)
        for (uint32_t function = 1; function < FUNCTIONS; function++)
            code_map_add(&code, (struct placed_code){address_of((struct place){function, 0}), 1,
                                                     method_of(process, function), SIZE, 100 + process});
    struct profile *profile = profile_read(memory_file(text->bytes, text->size), &code, &error);
    code_map_free(&code);
    return profile;
}

static struct profile *simulate(struct simulation *simulation)
{
    struct thread threads[PROCESSES] = {{.process = 0}, {.process = 1}, {.process = 2}};
    for (size_t i = 0; i < SAMPLES; i++)
        sample(simulation, &threads[below(simulation, PROCESSES)]);
    struct profile *profile = parse(&simulation->text);
    buffer_free(&simulation->text);
    assert_string_equal(profile ? "" : error.message, "");
    return profile;
}

static void check_callers(const struct profile *profile, uint64_t method, const struct counts *counts)
{
    struct call_path contexts[FUNCTIONS];
    uint64_t found[FUNCTIONS] = {0};
    for (size_t i = profile_call_paths(profile, method, 1, contexts, FUNCTIONS); i--;)
        found[contexts[i].callers[0] % 10] = contexts[i].weight.ranges;
    assert_memory_equal(found, counts->ranges_by_caller, sizeof found);
}

TEST(a_profile_holds_what_each_process_ran)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct simulation simulation = {seed, .chains = seed % 2};
        struct profile *profile = simulate(&simulation);
        struct profile_totals totals = profile_totals(profile);
        assert_int_equal(totals.samples, SAMPLES);
        assert_int_equal(totals.unattributed, simulation.external_samples);
        assert_int_equal(totals.guessed + totals.branches.invalid_ranges, 0);
        for (uint32_t i = 0; i < PROCESSES * (FUNCTIONS - 1); i++) {
            const struct counts *counts = &simulation.counts[i % PROCESSES][1 + i / PROCESSES];
            uint64_t method = method_of(i % PROCESSES, 1 + i / PROCESSES);
            for (uint32_t offset = 0; offset < SIZE; offset++) {
                struct profile_weight weight = profile_weight(profile, method, offset, offset + 1);
                assert_int_equal(weight.samples, counts->samples[offset]);
                assert_int_equal(weight.ranges, counts->runs[offset]);
            }
            if (simulation.chains)
                check_callers(profile, method, counts);
        }
        profile_free(profile);
    }
}

// Against a search of all the placements.
TEST(an_address_is_the_code_that_its_process_placed_there_last)
{
    uint64_t random = 1;
    for (size_t round = 0; round < 100; round++) {
        struct code_map code = {0};
        struct placed_code placed[30];
        for (size_t i = 0; i < COUNT_OF(placed); i++) {
            placed[i] =
                (struct placed_code){.address = 1 + random_below(&random, 100), .time = 10 * (i + 1), .method = i};
            placed[i].size = 1 + (uint32_t)random_below(&random, 30);
            placed[i].process = 1 + (uint32_t)random_below(&random, 2);
            code_map_add(&code, placed[i]);
        }
        code_map_index(&code);
        for (uint64_t address = 0; address < 140; address++) {
            uint64_t time = 1 + random_below(&random, 320);
            const struct placed_code *expected = NULL;
            for (const struct placed_code *one = placed; one < placed + COUNT_OF(placed); one++)
                if (one->process == 1 && address - one->address < one->size && (!expected || one->time <= time))
                    expected = one;
            const struct placed_code *found = code_map_find(&code, 1, address, time).code;
            assert_int_equal(found ? found->method + 1 : 0, expected ? expected->method + 1 : 0);
        }
        code_map_free(&code);
    }
}

// `start`, then `repeated` that many times, then a new line.
static struct profile *parse_repeated(const char *start, const char *repeated, size_t times)
{
    struct buffer text = {0};
    buffer_text(&text, start);
    while (times--)
        buffer_text(&text, repeated);
    buffer_byte(&text, '\n');
    struct profile *profile = parse(&text);
    buffer_free(&text);
    return profile;
}

TEST(ranges_that_cannot_have_run_are_counted)
{
    // From the newest: backwards, from one method into another, out of JIT code, a sound one, and into JIT code.
    struct profile *profile = parse_repeated("a 100/100 7f0000001004 0x7f0000001002/0x7f0000001004/P"
                                             " 0x7f0000002008/0x7f0000001008/P 0x500/0x7f0000001001/P"
                                             " 0x7f0000001009/0x7f0000003001/P 0x7f0000001003/0x7f0000001005/P"
                                             " 0x400/0x410/P",
                                             "", 0);
    assert_int_equal(profile_totals(profile).branches.invalid_ranges, 4);
    assert_int_equal(profile_totals(profile).branches.ranges, 1);
    profile_free(profile);
}

TEST(the_limits_are_where_they_are_said_to_be)
{
    static const char first[] = "a 100/100 1.0: cycles:", frame[] = "\n\t    7f0000001004\n\t    7f0000002004";
    struct profile *profile = parse_repeated(first, frame, SCRIPT_FRAME_LIMIT / 2);
    struct call_path context;
    assert_int_equal(profile_call_paths(profile, method_of(0, 1), SIZE_MAX, &context, 1), 1);
    assert_int_equal(context.depth, CALL_PATH_DEPTH);
    profile_free(profile);
    assert_null(parse_repeated(first, frame, SCRIPT_FRAME_LIMIT / 2 + 1));
    assert_contains(error.message, ":65538: the call chain is longer than the limit");

    static const char line[] = "a 100/100 1.0: cycles:     7f0000001004 ";
    profile = parse_repeated(line, "x", SCRIPT_LINE_LIMIT - strlen(line));
    assert_non_null(profile);
    profile_free(profile);
    assert_null(parse_repeated(line, "x", SCRIPT_LINE_LIMIT - strlen(line) + 1));
    assert_contains(error.message, ":1: the line is longer than the limit");
}

RUN_TESTS(cmocka_unit_test(a_profile_holds_what_each_process_ran),
          cmocka_unit_test(an_address_is_the_code_that_its_process_placed_there_last),
          cmocka_unit_test(ranges_that_cannot_have_run_are_counted),
          cmocka_unit_test(the_limits_are_where_they_are_said_to_be))
