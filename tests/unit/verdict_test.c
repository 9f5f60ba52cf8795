// The verdict and the digest: no spurious diff, and no hidden one.
#include "diff/relocation/relocation.h"
#include "diff/verdict.h"
#include "jitiface/capture/internal.h"
#include "support/random.h"
#include "tests/unit/helpers/mutator.h"
#include "tests/unit/helpers/outputs.h"
#include "tests/unit/helpers/testing.h"

#define MB (UINT64_C(1) << 20)
#define GB (UINT64_C(1) << 30)
#define T UINT64_C(0x50000000)

static void check_unpatched(const struct output *base, const struct output *diff, unsigned reasons)
{
    assert_int_equal(outputs_compare(base, diff, &test_arena), reasons);
    assert_int_equal(outputs_compare(diff, base, &test_arena), reasons);
    assert_int_equal(hash_equal(output_digest(base, &test_arena), output_digest(diff, &test_arena)), reasons == 0);
}

// The verdict holds with neither side patched, with one and with both.
static void check(struct output *base, struct output *diff, unsigned reasons)
{
    struct error error;
    check_unpatched(base, diff, reasons);
    assert_true(output_relocate(base, NULL, &test_arena, &error));
    check_unpatched(base, diff, reasons);
    assert_true(output_relocate(diff, NULL, &test_arena, &error));
    check_unpatched(base, diff, reasons);
}

static struct output *thumb_call(uint64_t address, uint64_t target)
{
    struct output *output = output_of(ARCHITECTURE_ARM32, address, "00f000f8 00bf00bf");
    add_relocation(output, 0, 0, RELOCATION_THUMB_BRANCH24, target, 0);
    return output;
}

TEST(thumb_calls_compare_by_target_at_any_distance)
{
    const uint64_t places[] = {T + 64 * MB,     T + 16 * MB - 4, T + 16 * MB - 2,
                               T - 16 * MB - 2, T - 16 * MB - 4, T - 64 * MB};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        check(thumb_call(T + MB, T), thumb_call(places[i], T), 0);
        check(thumb_call(places[i], T), thumb_call(places[i], T + 0x2000000), DIFF_CODE);
    }
    check(thumb_call(T + MB, T), thumb_call(T + MB, T + 0x1000000), DIFF_CODE);
    struct output *other_kind = thumb_call(T + MB, T);
    other_kind->relocations.items[0].kind = RELOCATION_THUMB_MOV32;
    check(thumb_call(T + MB, T), other_kind, DIFF_CODE);
}

static struct output *arm64_branch(const char *hex, uint64_t address, uint64_t target)
{
    struct output *output = output_of(ARCHITECTURE_ARM64, address, hex);
    add_relocation(output, 0, 0, RELOCATION_ARM64_BRANCH26, target, 0);
    return output;
}

TEST(arm64_branches_compare_by_target_at_any_distance)
{
    const uint64_t distances[] = {MB, 2 * MB, GB};
    for (size_t i = 0; i < 2 * COUNT_OF(distances); i++) {
        const char *hex = i % 2 ? "00000014" : "00000094";
        check(arm64_branch(hex, T + MB, T), arm64_branch(hex, T + distances[i / 2], T), 0);
        check(arm64_branch(hex, T + GB, T), arm64_branch(hex, T + distances[i / 2], T + 4), DIFF_CODE);
    }
    check(arm64_branch("00000014", T + MB, T), arm64_branch("00000094", T + MB, T), DIFF_CODE);
}

static struct output *with_data(struct output *output, uint64_t address)
{
    add_block(output, BLOCK_DATA, address, "0000000000000000 1111111111111111 2222222222222222 3333333333333333 44");
    return output;
}

static struct output *page_pair(uint64_t data, uint64_t target)
{
    struct output *output = with_data(output_of(ARCHITECTURE_ARM64, GB, "00000090 00000091"), data);
    add_relocation(output, 0, 0, RELOCATION_ARM64_PAGE21, target, 0);
    add_relocation(output, 0, 4, RELOCATION_ARM64_LOW12_ADD, target, 0);
    return output;
}

static struct output *move_pair(const char *hex, uint64_t data)
{
    struct output *output = with_data(output_of(ARCHITECTURE_ARM32, GB, hex), data);
    add_relocation(output, 0, 0, RELOCATION_THUMB_MOV32, data + 0x20, 0);
    return output;
}

TEST(pairs_compare_by_offset_in_the_data)
{
    check(page_pair(0x10000, 0x10008), page_pair(0x20ff8, 0x21000), 0);
    check(page_pair(0x10000, 0x10008), page_pair(0x20ff8, 0x21008), DIFF_CODE);
    check(page_pair(0x10000, T), page_pair(0x10000, T + 0x1000), DIFF_CODE);
    check(move_pair("40f20003 c0f20003", 0x10000), move_pair("40f20003 c0f20003", 0x1fff0), 0);
    check(move_pair("40f20003 c0f20003", 0x10000), move_pair("40f20002 c0f20002", 0x1fff0), DIFF_CODE);
}

TEST(other_bytes_compare_exactly_whether_or_not_they_decode)
{
    const struct {
        enum architecture architecture;
        const char *one, *other;
    } cases[] = {
        {ARCHITECTURE_ARM64, "c0035fd6 ffffffffffffffff", "c0035fd6 fffffffffffffffe"},
        {ARCHITECTURE_ARM64, "200040d9", "200040f8"},
        {ARCHITECTURE_ARM64, "2000028b", "200002cb"},
        {ARCHITECTURE_X64, "01c8", "29c8"},
        {ARCHITECTURE_X64, "01c8", "01c800"},
        {ARCHITECTURE_ARM32, "8818", "881a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct output *one = output_of(cases[i].architecture, T, cases[i].one);
        check(one, output_of(cases[i].architecture, GB, cases[i].one), 0);
        check(one, output_of(cases[i].architecture, T, cases[i].other), DIFF_CODE);
    }
}

static struct output *x64_jump(uint64_t address, uint64_t target, int64_t addend)
{
    struct output *output = output_of(ARCHITECTURE_X64, address, "e9 00000000");
    add_block(output, BLOCK_COLD_CODE, address + 0x100, "90 90 c3");
    add_relocation(output, 0, 1, RELOCATION_RELATIVE32, target, addend);
    return output;
}

TEST(addresses_compare_as_sums_and_handles_as_pairs)
{
    check(x64_jump(T + GB, T, 0), x64_jump(T + 5 * GB, T, 0), 0);
    check(x64_jump(T + 5 * GB, T, 0), x64_jump(T + 5 * GB, T + 4 * GB * 4, 0), DIFF_CODE);
    struct output *base = x64_jump(GB, 0x420000, 8);
    struct output *diff = x64_jump(GB, 0x420008, 0);
    check(base, diff, 0);
    base->ahead_of_time = diff->ahead_of_time = true;
    check(base, diff, DIFF_CODE);
}

TEST(a_corrected_estimate_of_a_label_is_that_label)
{
    for (int ahead_of_time = 0; ahead_of_time < 2; ahead_of_time++) {
        struct output *estimated = x64_jump(T, T + 0x102 + 3, -3);
        struct output *exact = x64_jump(GB, GB + 0x102, 0);
        estimated->blocks.items[1].allocated = 8; // The estimate lies in the slack.
        estimated->ahead_of_time = exact->ahead_of_time = ahead_of_time;
        check(estimated, exact, 0);
    }
    struct output *twice = move_pair("40f20003 c0f20003", T);
    struct output *once = output_clone(twice, &test_arena);
    twice->relocations.items[0].target = GB + 7;
    once->relocations.items[0].target = GB + 5;
    check(once, twice, DIFF_CODE);
    add_relocation(twice, 0, 0, RELOCATION_THUMB_MOV32, GB + 5, 0);
    check(once, twice, 0);
}

TEST(targets_at_the_edges_of_blocks_belong_to_them)
{
    check(x64_jump(T, T + 0x103, 0), x64_jump(GB, GB + 0x103, 0), 0);
    check(x64_jump(T, T + 0x100, -4), x64_jump(GB, GB + 0x100, -4), 0);
    check(thumb_call(T, T + 9), thumb_call(GB, GB + 9), 0);
    check(thumb_call(T, T + 5), thumb_call(GB, GB + 4), DIFF_CODE);

    struct output *adjacent = x64_jump(T, T + 0x100, -1);
    move_block(adjacent, 1, T + 5);
    check(adjacent, x64_jump(GB, GB + 0x100, -1), 0);
}

TEST(each_table_has_its_reason)
{
    uint64_t seed = 1;
    struct output *base = random_output(ARCHITECTURE_X64, &seed);
    struct output *diff = output_clone(base, &test_arena);
    arena_push(&test_arena, &diff->inlined_calls, (struct inlined_call){1, 2});
    arena_push(&test_arena, &diff->reported_metrics, (struct reported_metric){"PerfScore", 2});
    check(base, diff, 0);
    ((uint8_t *)diff->unwind_infos.items[0].bytes)[5]++;
    check(base, diff, DIFF_UNWIND);
    diff->variables.items[0].location[0]++;
    memcpy(diff->blocks.items[2].bytes, &(double){2.0}, sizeof(double));
    check(base, diff, DIFF_DATA | DIFF_UNWIND | DIFF_DEBUG);

    struct buffer text = {0};
    diff_reasons_text(&text, DIFF_CODE | DIFF_DATA | DIFF_GC | DIFF_EH | DIFF_UNWIND | DIFF_DEBUG | DIFF_OUTCOME);
    assert_string_equal(buffer_string(&text), "code data gc eh unwind debug outcome");
    buffer_free(&text);
}

TEST(unknown_and_misplaced_relocations_still_compare)
{
    struct output *base = x64_jump(GB, T, 0);
    add_relocation(base, 0, 0, RELOCATION_UNKNOWN, T, 0);
    add_relocation(base, 0, 4, RELOCATION_ABSOLUTE64, T, 0);
    add_relocation(base, 1, UINT32_MAX, RELOCATION_RELATIVE32, T, 0);
    add_relocation(base, UINT32_MAX, 7, RELOCATION_RELATIVE32, T, 0);
    check_unpatched(base, output_clone(base, &test_arena), 0);
    for (size_t i = 1; i < base->relocations.count; i++) {
        struct output *diff = output_clone(base, &test_arena);
        diff->relocations.items[i].target++;
        check_unpatched(base, diff, DIFF_CODE);
    }
    struct output *diff = output_clone(base, &test_arena);
    diff->relocations.items[1].number++;
    check_unpatched(base, diff, DIFF_CODE);
}

static void scramble(struct output *output, uint64_t *seed)
{
    for (uint32_t i = 0; i < output->blocks.count; i++) {
        move_block(output, i,
                   output->blocks.items[i].address + (i + 1) * 17 * MB + 0x5000 + 16 * random_below(seed, 999));
        output->blocks.items[i].allocated += (uint32_t)random_below(seed, 64);
    }
    vector_each (relocation, &output->relocations) {
        struct relocation *other = &output->relocations.items[random_below(seed, output->relocations.count)];
        struct relocation kept = *other;
        *other = *relocation;
        *relocation = kept;
    }
}

TEST(placement_never_shows_and_no_mutation_survives)
{
    uint64_t seed = 7;
    for (unsigned round = 0; round < 300; round++) {
        struct output *base = random_output(ARCHITECTURE_X64 + round % 3, &seed);
        struct output *moved = output_clone(base, &test_arena);
        scramble(moved, &seed);
        check(base, moved, 0);
        for (int i = 0; i < 100; i++) {
            struct output *mutant = output_clone(moved, &test_arena);
            struct mutation mutation = mutate_output(mutant, &seed);
            check_unpatched(base, mutant, mutation.reason);
        }
        arena_reset(&test_arena);
    }
}

// Collections keep digests, so a change of these values makes every one of them stop matching its recording.
TEST(digests_never_change)
{
    const struct hash version_1[] = {{0xc0e02dd40066302f, 0x87aedd0eec7e6ea9},
                                     {0x51af2e85c457ea8d, 0x5ced92bc263dd92f},
                                     {0x95c177f035db9f9f, 0xdbf0039147fd2e31}};
    const char *version_2[] = {"2a2a2318a17f3bd627bdc508a236c991", "2a2af55ccc8488ccf0b9ed60084f3625",
                               "2a2ae4d0a6aed02de5a55501fda82bbf"};
    struct context old = {.process = &(struct process){.interface = &(struct interface){.text = ""}}};
    for (uint64_t i = 0; i < COUNT_OF(version_2); i++) {
        uint64_t seed = i;
        struct output *output = random_output(ARCHITECTURE_X64 + i, &seed);
        notify_number(output, "setEHcount", OUTPUT_EH, 1, &test_arena);
        assert_string_equal(hash_text(output_digest(output, &test_arena)).digits, version_2[i]);
        struct summary summary = old.recorded = summary_of(OUTCOME_CODE, 0, output);
        old.recorded.digest = version_1[i];
        assert_false(check_against_recording(&old, &summary, output, &test_arena).differs);
        output->gc_info[0] ^= 1;
        assert_true(check_against_recording(&old, &summary, output, &test_arena).differs);
    }
}

TEST(a_mismatch_with_the_recording_names_its_part)
{
    struct context context = {
        .process = &(struct process){.interface = &(struct interface){.meaning.digest_version = DIGEST_VERSION}}};
    unsigned named = 0;
    for (uint64_t i = 0, seed = 1; i < 300; i++) {
        struct output *output = random_output(ARCHITECTURE_X64, &seed);
        struct summary summary = context.recorded = summary_of(OUTCOME_CODE, 0, output);
        context.recorded.digest = output_digest(output, &test_arena);
        unsigned reason = mutate_output(output, &seed).reason;
        summary.digest = output_digest(output, &test_arena);
        struct recording_check found = check_against_recording(&context, &summary, output, &test_arena);
        assert_true(found.differs && !(found.reasons & ~reason));
        named += found.reasons == reason;
    }
    assert_true(named >= 295); // A part has one byte of the digest.
}

TEST(the_order_and_repeats_of_unordered_notifications_do_not_count)
{
    struct output *outputs[3];
    const uint64_t loads[3][3] = {{1, 2, 2}, {2, 1, 1}, {1, 2, 3}};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        outputs[i] = output_of(ARCHITECTURE_X64, 0x1000, "c3");
        for (size_t load = 0; load < COUNT_OF(loads[i]); load++) {
            notify_number(outputs[i], "load", OUTPUT_NOTIFY, loads[i][load], &test_arena);
            outputs[i]->notifications.items[load].unordered = true;
        }
    }
    check(outputs[0], outputs[1], 0);
    check(outputs[0], outputs[2], DIFF_NOTIFY);
}

RUN_TESTS(cmocka_unit_test(thumb_calls_compare_by_target_at_any_distance),
          cmocka_unit_test(arm64_branches_compare_by_target_at_any_distance),
          cmocka_unit_test(pairs_compare_by_offset_in_the_data),
          cmocka_unit_test(other_bytes_compare_exactly_whether_or_not_they_decode),
          cmocka_unit_test(addresses_compare_as_sums_and_handles_as_pairs),
          cmocka_unit_test(a_corrected_estimate_of_a_label_is_that_label),
          cmocka_unit_test(targets_at_the_edges_of_blocks_belong_to_them), cmocka_unit_test(each_table_has_its_reason),
          cmocka_unit_test(unknown_and_misplaced_relocations_still_compare),
          cmocka_unit_test(placement_never_shows_and_no_mutation_survives), cmocka_unit_test(digests_never_change),
          cmocka_unit_test(a_mismatch_with_the_recording_names_its_part),
          cmocka_unit_test(the_order_and_repeats_of_unordered_notifications_do_not_count))
