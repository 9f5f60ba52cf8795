// Aligned listings: rows, the address map, classes, signatures and the diff as text.
#include "diff/listing/internal.h"
#include "diff/listing/render.h"
#include "diff/verdict.h"
#include "support/random.h"
#include "tests/unit/helpers/mutator.h"
#include "tests/unit/helpers/outputs.h"
#include "tests/unit/helpers/testing.h"

#define CODE UINT64_C(0x40000000)
#define DATA UINT64_C(0x40200000)

static struct output *x64(const char *hex)
{
    return output_of(ARCHITECTURE_X64, CODE, hex);
}

static struct alignment *aligned(const struct output *base, const struct output *diff)
{
    return align_listings(listed(base), listed(diff), &test_arena);
}

// A letter for each row; a capital, or `?` for one that is the same, where it is ambiguous.
static const char *marks(const struct alignment *alignment)
{
    char *text = arena_new(&test_arena, char, alignment->code.count + 1);
    for (size_t i = 0; i < alignment->code.count; i++)
        text[i] = (alignment->code.items[i].ambiguous ? "?CRA" : ".cra")[alignment->code.items[i].kind];
    return text;
}

static const char *diff_text(const struct output *base, const struct output *diff, uint32_t context)
{
    struct buffer out = {0};
    render_diff(&out, aligned(base, diff), context, &test_arena);
    const char *text = arena_string(&test_arena, buffer_string(&out));
    buffer_free(&out);
    return text;
}

TEST(rows_and_classes)
{
    const struct {
        enum architecture architecture;
        enum code_change change;
        const char *base, *diff, *marks;
    } cases[] = {
        {ARCHITECTURE_X64, CODE_UNCHANGED, "7401 50 c3", "7401 50 c3", "..."},
        {ARCHITECTURE_X64, CODE_OTHER, "7401 50 c3", "7402 50 51 c3", "..a."},
        {ARCHITECTURE_X64, CODE_OTHER, "7401 50 c3", "7401 50 51 c3", "..a."},
        {ARCHITECTURE_X64, CODE_OTHER, "7401 50 c3", "0f8402000000 50 51 c3", "..a."},
        {ARCHITECTURE_X64, CODE_OTHER, "7401 50 c3", "0f8401000000 50 c3", "c.."},
        {ARCHITECTURE_X64, CODE_OTHER, "7401 50 c3", "7400 50 51 c3", "c.a."},
        {ARCHITECTURE_X64, CODE_OTHER, "7400 50 c3", "7401 50 50 c3", ".A?."},
        {ARCHITECTURE_X64, CODE_OTHER, "7400 50 c3", "7400 50 50 c3", ".?A."},
        {ARCHITECTURE_X64, CODE_OTHER, "7401 50 51 c3", "7404 7401 50 51 c3", "A?..."},
        {ARCHITECTURE_X64, CODE_CONSTANT, "7401 50 c3", "7400 50 c3", "c.."},
        {ARCHITECTURE_X64, CODE_CONSTANT, "8b45f8 c3", "8b4508 c3", "c."},
        {ARCHITECTURE_X64, CODE_REGISTERS, "01c8 01d0 c3", "01d0 01d8 c3", "cc."},
        {ARCHITECTURE_X64, CODE_OTHER, "01c8", "4801c8", "c"},
        {ARCHITECTURE_X64, CODE_OTHER, "01c8", "03c1", "c"},
        {ARCHITECTURE_X64, CODE_OTHER, "01c8", "29c8", "c"},
        {ARCHITECTURE_X64, CODE_OTHER, "01c8 c3", "01d0 90 c3", "Ca."},
        {ARCHITECTURE_X64, CODE_REORDERED, "50 51 52 c3", "51 52 50 c3", "r..a."},
        {ARCHITECTURE_ARM64, CODE_OTHER, "400000b4 2000028b c0035fd6", "600000b4 2000028b 200002cb c0035fd6", "..a."},
        {ARCHITECTURE_ARM64, CODE_REGISTERS, "2000028b", "2000038b", "c"},
        {ARCHITECTURE_ARM64, CODE_CONSTANT, "20040091", "20080091", "c"},
        {ARCHITECTURE_ARM32, CODE_OTHER, "00d0 8818 7047", "00f00280 8818 881a 7047", "..a."},
        {ARCHITECTURE_ARM32, CODE_REGISTERS, "8818", "c818", "c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct alignment *alignment = aligned(output_of(cases[i].architecture, CODE, cases[i].base),
                                              output_of(cases[i].architecture, 2 * CODE, cases[i].diff));
        if (strcmp(marks(alignment), cases[i].marks) != 0 || alignment->change != cases[i].change)
            fail_msg("%s against %s: %s, %s", cases[i].base, cases[i].diff, marks(alignment),
                     code_change_name(alignment->change));
    }
}

TEST(offsets_map_by_instruction)
{
    struct alignment *alignment = aligned(x64("55 e800000000 90 51 50 5d c3"), x64("55 ff9000000000 90 50 5d 5d c3"));
    const struct {
        uint32_t base;
        enum aligned_kind kind;
        bool ambiguous;
        uint32_t diff;
    } cases[] = {{0, ALIGNED_SAME, false, 0}, {1, ALIGNED_CHANGED, false, 1}, {2, ALIGNED_CHANGED, false, 1},
                 {6, ALIGNED_SAME, false, 7}, {7, ALIGNED_REMOVED, false, 0}, {8, ALIGNED_SAME, false, 8},
                 {9, ALIGNED_SAME, true, 9},  {10, ALIGNED_SAME, false, 11}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct aligned_row *row = alignment_row_at(alignment, 0, cases[i].base);
        assert_int_equal(row->kind, cases[i].kind);
        assert_int_equal(row->ambiguous, cases[i].ambiguous);
        assert_int_equal(row->diff ? row->diff->offset : 0, cases[i].diff);
    }
    assert_null(alignment_row_at(alignment, 0, 11));
}

static struct output *calling(const char *hex, uint64_t target)
{
    struct output *output = x64(hex);
    add_relocation(output, 0, output->blocks.items[0].size - 4, RELOCATION_RELATIVE32, target, 0);
    return output;
}

static struct output *loading(const char *data, uint32_t offset)
{
    struct output *output = calling("f20f1005 00000000", DATA + offset);
    add_block(output, BLOCK_DATA, DATA, data);
    return output;
}

TEST(constants_compare_by_content_and_targets_by_number)
{
    struct output *one = loading("000000000000f03f", 0);
    assert_string_equal(marks(aligned(one, loading("0000000000000040 000000000000f03f", 8))), ".");
    assert_contains(diff_text(one, loading("0000000000000040", 0), 3),
                    "- 0000       .quad 0x3ff0000000000000 ; 1\n+      0000  .quad 0x4000000000000000 ; 2\n");
    assert_contains(diff_text(calling("e8 00000000", NAMED_METHOD), calling("e8 00000000", NAMED_METHOD + 8), 3),
                    "a constant or target\n@@ code @@\n"
                    "- 0000       call C:M  ; e8 00 00 00 00, 0x30000\n"
                    "+      0000  call C:M  ; e8 00 00 00 00, 0x30008\n");
}

static struct hash signature(const char *base, const char *diff)
{
    return aligned(x64(base), x64(diff))->signature;
}

TEST(one_edit_has_one_signature)
{
    struct hash zeroing = signature("55 b800000000 c3", "55 31c0 c3");
    assert_true(hash_equal(zeroing, signature("7405 bb00000000 90 b900000000", "7402 31db 90 31c9")));
    assert_false(hash_equal(zeroing, signature("55 31c0 c3", "55 b800000000 c3")));
    assert_false(hash_equal(zeroing, signature("55 b800000000 c3", "55 29c0 c3")));
    assert_false(hash_equal(zeroing, signature("55 b800000000 c3", "55 31c0 c3 cc")));
    assert_true(hash_equal(signature("8b45f8 c3", "c3"), signature("50 488b0cd8", "50")));
    assert_false(hash_equal(signature("8b45f8", "8b4df8"), signature("8b45f8", "8b45f0")));

    struct hash method = aligned(calling("e8 00000000", NAMED_METHOD), x64("90"))->signature;
    assert_true(hash_equal(method, aligned(calling("e8 00000000", 0x7777), x64("90"))->signature));
    assert_false(hash_equal(method, aligned(calling("e8 00000000", NAMED_HELPER), x64("90"))->signature));
}

static struct output *with_tables(const char *hex, uint32_t shift, const char *unwind)
{
    struct output *output = x64(hex);
    const struct block *codes = &x64(unwind)->blocks.items[0];
    arena_push(&test_arena, &output->unwind_infos,
               (struct unwind_info){0, 0, output->blocks.items[0].size, 0, codes->size, codes->bytes});
    arena_push(&test_arena, &output->eh_clauses, (struct eh_clause){2, 1, 4 + shift, 4 + shift, 5 + shift, 0});
    arena_push(&test_arena, &output->boundaries, (struct boundary){4 + shift, 7, 0});
    arena_push(&test_arena, &output->variables, (struct variable_range){1, 4 + shift, 2, 0, {3}, 0});
    return output;
}

TEST(a_diff_explains_every_part)
{
    struct output *base = with_tables("55 7401 50 51 52 53 c3", 0, "01010100 0150");
    struct output *diff = with_tables("55 7402 50 90 51 52 53 c3", 1, "01010100 0130");
    diff->variables.items[0] = (struct variable_range){1, 5, 2, 3, {5, (uint32_t)-16}, 0};
    diff->gc_info = (uint8_t[]){0x12, 0x34};
    diff->gc_info_size = 2;
    assert_string_equal(diff_text(base, base, 2), "");
    assert_string_equal(diff_text(base, diff, 2), "code: 8 -> 9 bytes, 7 -> 8 instructions; other\n"
                                                  "@@ code @@\n"
                                                  "  0001 0001  je L1\n"
                                                  "  0003 0003  push rax\n"
                                                  "+      0004  nop\n"
                                                  " L1:\n"
                                                  "  0004 0005  push rcx\n"
                                                  "  0005 0006  push rdx\n"
                                                  "gc: 0 -> 2 bytes\n"
                                                  "+ byte 0: 12 34\n"
                                                  "eh:\n"
                                                  "  only offsets that moved with the code\n"
                                                  "unwind:\n"
                                                  "  body 0000..0009\n"
                                                  "-   at 0001: push rbp (50)\n"
                                                  "+   at 0001: push rbx (30)\n"
                                                  "debug:\n"
                                                  "- variable 2 from 0001..0004 in rbx\n"
                                                  "+ variable 2 from 0001..0005 in [rbp-16]\n");
}

TEST(arm_unwind_codes_are_spelled_out)
{
    struct output *sides[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i] = with_tables("2000028b c0035fd6", 0, i ? "02004008 01000000 e1c002e4" : "02004008 01000000 e101e4e4");
        sides[i]->target.architecture = ARCHITECTURE_ARM64;
    }
    assert_contains(diff_text(sides[0], sides[1], 3), "-   alloc_s 16 (01)\n");
    assert_contains(diff_text(sides[0], sides[1], 3), "+   alloc_m 32 (c0 02)\n");
}

TEST(every_mutation_shows_in_the_text)
{
    uint64_t seed = 11;
    for (unsigned round = 0; round < 1500; round++) {
        struct output *base = random_output(ARCHITECTURE_X64 + round % 3, &seed);
        struct output *diff = output_clone(base, &test_arena);
        struct mutation mutation = mutate_output(diff, &seed);
        const char *text = diff_text(base, diff, UINT32_MAX);
        if (!strstr(text, "\n-") && !strstr(text, "\n+"))
            fail_msg("round %u: a change of %s gave \"%s\"", round, mutation.what, text);
        arena_reset(&test_arena);
    }
}

static size_t count_matches(const uint64_t *base, uint32_t base_count, const uint64_t *diff, uint32_t diff_count)
{
    const uint32_t *matches = match_sequences(&(struct key_pair){base, diff}, 1, base_count, diff_count, &test_arena);
    size_t count = 0;
    for (uint32_t i = 0, next = 0; i < base_count; i++) {
        if (matches[i] == NO_MATCH)
            continue;
        assert_true(matches[i] >= next && matches[i] < diff_count && base[i] == diff[matches[i]]);
        next = matches[i] + 1;
        count++;
    }
    return count;
}

static uint64_t *random_keys(size_t count, uint64_t kinds, uint64_t *seed)
{
    uint64_t *keys = arena_new(&test_arena, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = random_below(seed, kinds);
    return keys;
}

TEST(short_sequences_get_a_longest_match)
{
    uint64_t seed = 13;
    for (unsigned round = 0; round < 1000; round++) {
        uint32_t counts[2] = {(uint32_t)random_below(&seed, 40), (uint32_t)random_below(&seed, 40)};
        uint64_t *base = random_keys(counts[0], 1 + round % 9, &seed);
        uint64_t *diff = random_keys(counts[1], 1 + round % 9, &seed);
        size_t longest[41][41] = {0};
        for (size_t x = 0; x < counts[0]; x++)
            for (size_t y = 0; y < counts[1]; y++)
                longest[x + 1][y + 1] =
                    base[x] == diff[y] ? longest[x][y] + 1 : MAX(longest[x][y + 1], longest[x + 1][y]);
        assert_int_equal(count_matches(base, counts[0], diff, counts[1]), longest[counts[0]][counts[1]]);
    }
}

TEST(long_sequences_keep_what_they_share)
{
    enum {
        COUNT = 20000,
        CUT = 3000,
    };
    uint64_t seed = 17;
    const uint64_t kinds[] = {2, 50, 100000};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        uint64_t *base = random_keys(COUNT, kinds[k], &seed);
        uint64_t *diff = arena_copy(&test_arena, base, COUNT * sizeof *base);
        for (size_t i = 0; i < COUNT; i += 20)
            diff[i] = UINT64_MAX;
        assert_true(count_matches(base, COUNT, diff, COUNT) >= COUNT - COUNT / 20);
        if (kinds[k] > 2)
            assert_true(count_matches(base, COUNT - CUT, diff + CUT, COUNT - CUT) >= (COUNT - 2 * CUT) * 19 / 20);
        count_matches(base, COUNT, random_keys(CUT, kinds[k], &seed), CUT);
    }
}

RUN_TESTS(cmocka_unit_test(rows_and_classes), cmocka_unit_test(offsets_map_by_instruction),
          cmocka_unit_test(constants_compare_by_content_and_targets_by_number),
          cmocka_unit_test(one_edit_has_one_signature), cmocka_unit_test(a_diff_explains_every_part),
          cmocka_unit_test(arm_unwind_codes_are_spelled_out), cmocka_unit_test(every_mutation_shows_in_the_text),
          cmocka_unit_test(short_sequences_get_a_longest_match), cmocka_unit_test(long_sequences_keep_what_they_share))
