// Counts the instructions of tests/fixtures/throughput/counted.cpp.
#include "diff/throughput/instruction_count.h"
#include "support/file.h"
#include "tests/unit/helpers/testing.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

typedef long (*callback)(long);
typedef long (*function)(long, callback);

struct watched {
    void *handle;
    struct instruction_counter *counter;
};

static struct watched watch(const char *loaded_path, const char *named_path)
{
    struct error error = {""};
    struct watched watched = {dlopen(loaded_path, RTLD_NOW), NULL};
    assert_non_null(watched.handle);
    watched.counter = instruction_counter_open(dlsym(watched.handle, "sum_to"), named_path, &error);
    assert_string_equal(error.message, "");
    return watched;
}

static struct watched library(void)
{
    static struct watched watched;
    if (!watched.handle)
        watched = watch(COUNTED, COUNTED);
    return watched;
}

static uint64_t count(struct watched watched, const char *name, long number, callback back, long expected)
{
    function run = (function)dlsym(watched.handle, name);
    instruction_counter_start(watched.counter);
    long result = run(number, back);
    uint64_t instructions = instruction_counter_stop(watched.counter);
    assert_int_equal(result, expected);
    return instructions;
}

static long negate(long number)
{
    return -number;
}

static long reenter(long number)
{
    return ((function)dlsym(library().handle, "sum_to"))(number, NULL);
}

static long throw_from_library(long number)
{
    return 1 + ((function)dlsym(library().handle, "throws"))(number, NULL);
}

TEST(counts_are_exact)
{
    assert_int_equal(count(library(), "sum_to", 1, NULL, 1), 5);
    assert_int_equal(count(library(), "sum_to", 1000000, NULL, 500000500000), 3000002);
    assert_int_equal(count(library(), "short_loop", 0, NULL, 0), 4);
    assert_int_equal(count(library(), "short_loop", 7, NULL, 14), 19);
    assert_int_equal(count(library(), "keeps_state", 0, NULL, 21111), 14);
    assert_int_equal(count(library(), "keeps_state", 1, NULL, 21115), 15);
}

TEST(callbacks_count_only_inside_the_library)
{
    assert_int_equal(count(library(), "calls", 3, negate, -12), 13);
    assert_int_equal(count(library(), "calls", 1, reenter, 10), 13 + 14);
}

TEST(exceptions_pass_through)
{
    uint64_t quiet = count(library(), "catches", 2, negate, -1);
    uint64_t thrown = count(library(), "catches", 2, throw_from_library, 9);
    assert_true(thrown > quiet);
    assert_int_equal(count(library(), "catches", 2, throw_from_library, 9), thrown);
}

// The two functions of `calls`, when only one of three runs is kept.
static function_count_list list_calls(struct watched watched, struct arena *arena)
{
    count(watched, "sum_to", 1, NULL, 1);
    count(watched, "calls", 3, negate, -12);
    assert_int_equal(((function)dlsym(watched.handle, "sum_to"))(2, NULL), 3);
    instruction_counter_keep(watched.counter);
    function_count_list counts = instruction_counter_list(watched.counter, arena);
    assert_int_equal(counts.count, 2);
    assert_int_equal(counts.items[0].instructions, 4);
    assert_int_equal(counts.items[1].instructions, 9);
    assert_string_equal(counts.items[1].name, "calls");
    return counts;
}

static void copy_file(const char *from, const char *to)
{
    struct buffer content = {0};
    struct error error;
    assert_true(file_read(from, 1 << 30, &content, &error) && file_replace(to, content.bytes, content.size, &error));
    buffer_free(&content);
}

TEST(functions_are_named_from_the_library_or_its_debug_file)
{
    struct arena arena = {0};
    assert_string_equal(list_calls(library(), &arena).items[0].name, "Hidden::twice(long)");
    struct watched stripped = watch(COUNTED ".stripped", COUNTED ".stripped");
    assert_string_equal(list_calls(stripped, &arena).items[0].name, "Hidden::twice(long)");
    arena_free(&arena);
}

TEST(a_debug_file_of_another_build_is_not_used)
{
    struct arena arena = {0};
    char folder[] = "/tmp/replay-counter-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *path = arena_printf(&arena, "%s/copy.so", folder), *debug_path = arena_printf(&arena, "%s.dbg", path);
    copy_file(COUNTED ".stripped", path);

    struct buffer debug = {0};
    struct error error;
    assert_true(file_read(COUNTED ".stripped.dbg", 1 << 30, &debug, &error));
    uint8_t *note = memmem(debug.bytes, debug.size, "\3\0\0\0GNU", 8);
    assert_non_null(note);
    note[8] ^= 1;
    assert_true(file_replace(debug_path, debug.bytes, debug.size, &error));

    struct function_count twice = list_calls(watch(path, path), &arena).items[0];
    assert_contains(twice.name, "copy.so+0x");
    assert_false(twice.has_symbol);
    remove_tree(folder);
    buffer_free(&debug);
    arena_free(&arena);
}

static int status_of_fault(void (*handler)(int))
{
    struct watched watched = library();
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, handler);
        count(watched, "faults", 0, NULL, 0);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

TEST(a_real_fault_goes_to_the_earlier_handler)
{
    assert_int_equal(WEXITSTATUS(status_of_fault(_exit)), SIGSEGV);
    assert_int_equal(WTERMSIG(status_of_fault(SIG_DFL)), SIGSEGV);
}

TEST(what_cannot_be_watched_is_refused)
{
    struct error error = {""};
    assert_null(instruction_counter_open(&error, "jit.so", &error));
    assert_string_equal(error.message, "cannot count the instructions of jit.so: it is not loaded");
    assert_null(instruction_counter_open(dlsym(library().handle, "calls"), COUNTED, &error));
    assert_contains(error.message, "already being counted");
}

RUN_TESTS(cmocka_unit_test(counts_are_exact), cmocka_unit_test(callbacks_count_only_inside_the_library),
          cmocka_unit_test(exceptions_pass_through),
          cmocka_unit_test(functions_are_named_from_the_library_or_its_debug_file),
          cmocka_unit_test(a_debug_file_of_another_build_is_not_used),
          cmocka_unit_test(a_real_fault_goes_to_the_earlier_handler),
          cmocka_unit_test(what_cannot_be_watched_is_refused))
