// Patched sites reach their targets, and what cannot be patched is refused by name.
#include "diff/relocation/relocation.h"
#include "tests/unit/helpers/outputs.h"
#include "tests/unit/helpers/reach.h"
#include "tests/unit/helpers/testing.h"

#define CODE UINT64_C(0x40000000)

static struct reach_counts reach(const struct output *output)
{
    struct reach_counts counts = {0};
    struct error error;
    if (!check_reach(output, &counts, &test_arena, &error))
        fail_msg("%s", error.message);
    return counts;
}

static struct output *with_site(enum architecture architecture, const char *hex, uint32_t offset,
                                enum relocation_kind kind, uint64_t target)
{
    struct output *output = output_of(architecture, CODE, hex);
    add_relocation(output, 0, offset, kind, target, 0);
    return output;
}

TEST(every_kind_reaches_its_target_or_its_stand_in)
{
    for (enum architecture architecture = ARCHITECTURE_X64; architecture < ARCHITECTURE_COUNT; architecture++) {
        struct reach_counts all = {0};
        for (uint64_t seed = 0, round = 0; round < 300; round++) {
            struct reach_counts counts = reach(random_output(architecture, &seed));
            all = (struct reach_counts){all.direct + counts.direct, all.stubed + counts.stubed};
            arena_reset(&test_arena);
        }
        assert_true(all.direct > 1000 && all.stubed > 200);
    }
}

TEST(ranges_end_at_the_right_byte)
{
    const struct {
        enum architecture architecture;
        enum relocation_kind kind;
        const char *hex;
        uint32_t offset;
        uint64_t from, range, step;
    } cases[] = {
        {ARCHITECTURE_X64, RELOCATION_RELATIVE32, "e8 00000000", 1, 5, UINT64_C(1) << 31, 1},
        {ARCHITECTURE_ARM64, RELOCATION_ARM64_BRANCH26, "00000094", 0, 0, 1 << 27, 4},
        {ARCHITECTURE_ARM64, RELOCATION_ARM64_PAGE21, "00000090", 0, 0, UINT64_C(1) << 32, 1},
        {ARCHITECTURE_ARM32, RELOCATION_THUMB_BRANCH24, "00f000f8", 0, 4, 1 << 24, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t low = CODE + cases[i].from - cases[i].range;
        uint64_t high = CODE + cases[i].from + cases[i].range;
        const uint64_t targets[] = {low, low - cases[i].step, high - cases[i].step, high};
        for (size_t j = 0; j < COUNT_OF(targets); j++)
            assert_int_equal(
                reach(with_site(cases[i].architecture, cases[i].hex, cases[i].offset, cases[i].kind, targets[j]))
                    .stubed,
                j % 2);
    }
}

TEST(stubs_keep_clear_of_the_next_block_and_near_a_far_one)
{
    struct output *output = with_site(ARCHITECTURE_ARM32, "00f000f8", 0, RELOCATION_THUMB_BRANCH24, 0x1001);
    add_block(output, BLOCK_COLD_CODE, 2 * CODE, "00f000f8");
    add_block(output, BLOCK_DATA, CODE + 4, "00");
    output->blocks.items[2].allocated = 0x1000;
    add_relocation(output, 1, 0, RELOCATION_THUMB_BRANCH24, 0x1001, 0);
    assert_int_equal(reach(output).stubed, 2);
}

static void check_refusal(struct output *output, const char *expected)
{
    struct error error;
    assert_false(output_relocate(output, NULL, &test_arena, &error));
    assert_contains(error.message, expected);
}

TEST(what_cannot_be_patched_is_named)
{
    struct output *output = with_site(ARCHITECTURE_X64, "e8 00000000", 1, RELOCATION_UNKNOWN, 8);
    output->relocations.items[0].number = 0x123;
    check_refusal(output, "kind 0x123 is unknown on x64");
    check_refusal(with_site(ARCHITECTURE_X64, "00000094", 0, RELOCATION_ARM64_BRANCH26, 8),
                  "branch26 (0x0) does not exist on x64");
    check_refusal(with_site(ARCHITECTURE_X64, "e8 00000000", 2, RELOCATION_RELATIVE32, 8),
                  "offset 0x2 lies outside its block");
    check_refusal(with_site(ARCHITECTURE_X64, "e8 00000000", UINT32_MAX, RELOCATION_RELATIVE32, 8),
                  "outside its block");
    check_refusal(with_site(ARCHITECTURE_ARM64, "000040f9", 0, RELOCATION_ARM64_LOW12_LOAD, 4), "cannot hold 0x4");

    output = with_site(ARCHITECTURE_ARM32, "40f20003 c0f20003", 0, RELOCATION_THUMB_MOV32, 8 * CODE);
    move_block(output, 0, 4 * CODE);
    check_refusal(output, "thumb-mov32 relocation at 0x100000000 cannot hold");
    output->relocations.items[0].block = UINT32_MAX;
    check_refusal(output, "outside the method's code and data");
}

RUN_TESTS(cmocka_unit_test(every_kind_reaches_its_target_or_its_stand_in),
          cmocka_unit_test(ranges_end_at_the_right_byte),
          cmocka_unit_test(stubs_keep_clear_of_the_next_block_and_near_a_far_one),
          cmocka_unit_test(what_cannot_be_patched_is_named))
