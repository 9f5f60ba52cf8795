// Traces in, profiles out. In process 100, method N lies at 0x7f000000N000.
#include "diff/profile/perf_map.h"
#include "diff/profile/profile.h"

#include "tests/unit/helpers/memory_file.h"
#include "tests/unit/helpers/testing.h"

static struct error error;

static struct profile *parse(const char *text)
{
    struct code_map code = {0};
    for (uint64_t method = 1; method <= 2; method++)
        code_map_add(&code, (struct placed_code){0x7f0000000000 + method * 0x1000, 5, method, 0x100, 100});
    struct profile *profile = profile_read(memory_file(text, strlen(text)), &code, &error);
    code_map_free(&code);
    return profile;
}

TEST(field_sets_give_the_same_sample)
{
    static const char *const traces[] = {
        "  my worker 1   101 [000]  12.500000:     250000 cpu-clock:      7f0000001010 f(int)+0x10 (/a b)\n",
        "\xef\xbb\xbf# header\r\n  100/101       250000      7f0000001010\r\n",
        "\n\t    7f0000001010\n\t    7f0000002010\n\n",
        "a 100 1.0: PERF_RECORD_MMAP2 100/100: [0x7f0000001000(0x1000) @ 0x5000 0:1 3 8]: r-xs /memfd:doublemapper\n"
        "a   101 2.0: cpu-clock:\n\t            5010 [unknown] (/memfd:doublemapper (deleted))\n\n",
    };
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        struct profile *profile = parse(traces[i]);
        assert_non_null(profile);
        assert_int_equal(profile_totals(profile).samples, 1);
        assert_int_equal(profile_weight(profile, 1, 0x10, 0x11).samples, 1);
        profile_free(profile);
    }
}

TEST(bad_input_is_named)
{
    assert_null(parse("     7f0000001010\n     7f00zz001010\n     7f0000001010\n"));
    assert_contains(error.message, ":2: ");
    assert_null(parse(" 0x7f0000001010/0x7f\n"));
    assert_contains(error.message, ":1: a branch is damaged");
    assert_null(parse("PERFILE2"));
    assert_contains(error.message, "perf script");
}

TEST(a_callback_through_external_code_keeps_its_ranges_and_caller)
{
    struct profile *profile = parse(" 0x510/0x7f0000001025/P 0x7f0000002008/0x500/P 0x420/0x7f0000002000/P"
                                    " 0x410/0x418/P 0x7f0000001020/0x400/P 0x300/0x7f0000001000/P\n");
    struct branch_totals totals = profile_totals(profile).branches;
    assert_int_equal(totals.ranges, 2);
    assert_int_equal(totals.invalid_ranges, 0);
    assert_int_equal(profile_weight(profile, 2, 8, 9).ranges, 1);
    assert_int_equal(profile_weight(profile, 2, 9, 20).ranges, 0);
    struct call_path context;
    assert_int_equal(profile_call_paths(profile, 2, 1, &context, 1), 1);
    assert_int_equal(context.callers[0], 1);
    profile_free(profile);
}

TEST(reused_addresses_go_by_process_and_time)
{
    struct code_map code = {0};
    code_map_add(&code, (struct placed_code){0x100, 10, 1, 0x40, 7});
    code_map_add(&code, (struct placed_code){0x110, 20, 2, 0x10, 7});
    code_map_add(&code, (struct placed_code){0x100, 12, 3, 0x40, 8});
    code_map_index(&code);
    assert_int_equal(code_map_find(&code, 7, 0x118, 15).code->method, 1);
    assert_int_equal(code_map_find(&code, 7, 0x118, 25).code->method, 2);
    assert_int_equal(code_map_find(&code, 8, 0x118, 1).code->method, 3);
    assert_true(code_map_find(&code, ANY_PROCESS, 0x118, NO_TIME).guessed);
    assert_null(code_map_find(&code, 9, 0x118, 15).code);
    code_map_free(&code);
}

TEST(perf_map_lines_match_the_jits_names)
{
    const char *text = "0x1000 2d instance void [Lib] A.List`1[System.Int32]::Add(!0)[QuickJitted]\n";
    struct perf_map map;
    struct known_methods known = {0};
    struct code_map code = {0};
    char path[] = "/tmp/replay-XXXXXX-perf-42.map";
    int file = mkstemps(path, strlen("-perf-42.map"));
    assert_true(write_fully(file, text, strlen(text)) && perf_map_read(&map, path, &error));
    assert_int_equal(close(file) | unlink(path), 0);
    known_methods_add(&known, "A.List`1[long]:Add(long):this", "Tier0", 0x2d, 1);
    known_methods_add(&known, "A.List`1[int]:Add(int):this", "Tier1", 0x2d, 2);
    known_methods_add(&known, "A.List`1[int]:Add(int):this", "Tier0", 0x2d, 3);
    assert_int_equal(perf_map_place(&map, &known, &code).matched, 1);
    assert_int_equal(code.placements.items[0].method, 3);
    assert_int_equal(code.placements.items[0].process, 42);
    perf_map_free(&map);
    known_methods_free(&known);
    code_map_free(&code);
}

RUN_TESTS(cmocka_unit_test(field_sets_give_the_same_sample), cmocka_unit_test(bad_input_is_named),
          cmocka_unit_test(a_callback_through_external_code_keeps_its_ranges_and_caller),
          cmocka_unit_test(reused_addresses_go_by_process_and_time),
          cmocka_unit_test(perf_map_lines_match_the_jits_names))
