// The checks of debug ranges and the attribution of instructions, on small x64 methods.
#include "diff/debug/debug_check.h"
#include "diff/debug/origins.h"
#include "diff/listing/render.h"
#include "tests/unit/helpers/outputs.h"
#include "tests/unit/helpers/testing.h"

#define CODE UINT64_C(0x40000000)
// Pushes of one byte each, around a call of a register that is two bytes long, or three.
#define BASE "50 51 ffd0 52 53 55 56 57 c3"
#define LONGER "50 51 40ffd0 52 53 55 56 57 c3"

static struct output *x64(const char *hex)
{
    return output_of(ARCHITECTURE_X64, CODE, hex);
}

static struct output *with_boundary(struct output *output, uint32_t offset)
{
    arena_push(&test_arena, &output->boundaries, (struct boundary){offset, 0x10, 0});
    return output;
}

static struct output *with_variable(struct output *output, uint32_t start, uint32_t end)
{
    arena_push(&test_arena, &output->variables, (struct variable_range){start, end, .number = 3});
    return output;
}

static struct output *with_clause(struct output *output, uint32_t start, uint32_t handler, uint32_t end)
{
    arena_push(&test_arena, &output->eh_clauses, (struct eh_clause){0, start, handler, handler, end, 0});
    return output;
}

// The method calls one inlinee, whose code lies from `start` to `end`.
static struct output *with_inlinee(struct output *output, uint32_t start, uint32_t end)
{
    arena_push(&test_arena, &output->inline_tree, (struct inline_node){.method = 0x100, .child = 1});
    arena_push(&test_arena, &output->inline_tree, (struct inline_node){.method = 0x200});
    arena_push(&test_arena, &output->rich_mappings, (struct rich_mapping){start, 1, 4, 0});
    arena_push(&test_arena, &output->rich_mappings, (struct rich_mapping){end, 0, 0x20, 0});
    return output;
}

static const char *name_of(void *context, uint64_t method)
{
    (void)context;
    return method == 0x200 ? "C:Inlinee" : NULL;
}

static struct alignment *aligned(const struct output *base, const struct output *diff)
{
    return align_listings(listed(base), listed(diff), &test_arena);
}

// `diff` may be NULL.
static struct debug_check check_of(const struct output *base, const struct output *diff)
{
    struct debug_check check = {.methods.name_of = name_of, .arena = &test_arena};
    if (diff)
        debug_check_alignment(&check, aligned(base, diff));
    else
        debug_check_output(&check, base);
    return check;
}

static void expect(const struct output *base, const struct output *diff, const char *expected)
{
    struct debug_check check = check_of(base, diff);
    const char *found = check.not_checked ? "not checked" : "";
    vector_each (finding, &check.findings)
        found = arena_printf(&test_arena, "%s%s", finding == check.findings.items ? "" : found, finding->text);
    assert_string_equal(found, expected);
}

TEST(edges_lie_between_instructions)
{
    expect(with_variable(with_boundary(x64(BASE), 4), 2, 10), NULL, "");
    expect(with_boundary(x64(BASE), 3), NULL, "the boundary of IL_0010 lies inside an instruction, at 0003");
    expect(with_boundary(x64(BASE), 11), NULL, "the boundary of IL_0010 lies past the end of the code, at 000b");
    expect(with_boundary(with_boundary(x64(BASE), 4), 2), NULL, "the boundary of IL_0010 is out of order, at 0002");
    expect(with_variable(x64(BASE), 4, 2), NULL, "the end of variable 3 (0004..0002) lies before its start, at 0002");
    expect(with_boundary(output_of(ARCHITECTURE_ARM32, CODE, "00bf 4ff00100"), 4), NULL,
           "the boundary of IL_0010 lies inside an instruction, at 0004");
    expect(with_boundary(output_of(ARCHITECTURE_ARM64, CODE, "ffffffff"), 2), NULL,
           "the boundary of IL_0010 lies inside an instruction, at 0002");
}

TEST(a_variable_range_of_one_byte_is_empty)
{
    expect(with_variable(x64(BASE), 2, 3), NULL, "");
}

TEST(undecodable_code_is_not_checked)
{
    expect(with_boundary(x64("06 ffd0 c3"), 2), NULL, "not checked");
}

TEST(regions_and_scopes_nest)
{
    expect(with_clause(with_clause(x64(BASE), 1, 2, 4), 0, 5, 10), NULL, "");
    expect(with_clause(with_clause(x64(BASE), 1, 4, 6), 0, 5, 5), NULL,
           "the start of the handler of EH clause 0 (0004..0006) comes before the end of the try of EH clause 1 "
           "(0000..0005), so they do not nest, at 0004");

    struct output *output = x64(BASE);
    arena_push(&test_arena, &output->unwind_infos, (struct unwind_info){.end = 6});
    arena_push(&test_arena, &output->unwind_infos, (struct unwind_info){.start = 5, .end = 6});
    assert_contains(check_of(output, NULL).findings.items[0].text, "so they overlap");

    output = with_inlinee(x64(BASE), 2, 4);
    expect(output, NULL, "");
    output->inline_tree.items[1].child = 1;
    expect(output, NULL, "the inline scopes do not nest: their nodes do not form a tree");
    output->inline_tree.items[0].child = 0;
    expect(output, NULL, "not checked");
    output->inline_tree.count = 1;
    expect(output, NULL, "the inline scope at IL_0004 of inline node 1 names no node of the inline tree, at 0002");
}

TEST(an_edge_follows_its_instruction)
{
    expect(with_inlinee(x64(BASE), 5, 8), with_inlinee(x64(LONGER), 6, 9), "");
    const struct output *base = with_inlinee(x64(BASE), 5, 8), *diff = with_inlinee(x64(LONGER), 5, 9);
    expect(base, diff,
           "the inline scope at IL_0004 of C:Inlinee has slipped 1 instruction back: 0005 in the base is 0006 in the "
           "diff, but it lies at 0005");
    assert_contains(check_of(base, diff).findings.items[0].excerpt,
                    "- 0002       call rax  ; ff d0\n+      0002  call rax  ; 40 ff d0\n  0004 0005  push rdx\n"
                    "  0005 0006  push rbx\n");
    expect(with_clause(x64(BASE), 0, 6, 10), with_clause(x64(LONGER), 0, 7, 11), "");
    assert_int_equal(check_of(with_clause(x64(BASE), 0, 6, 10), with_clause(x64(LONGER), 0, 6, 11)).findings.count, 2);
    expect(with_boundary(x64(BASE), 4), with_boundary(x64(LONGER), 4),
           "the boundary of IL_0010 lies inside an instruction, at 0004 in the diff");
}

TEST(past_a_neighbour_only_a_stale_offset_is_a_slip)
{
    const char *longest = "50 51 4040ffd0 52 53 55 56 57 c3";
    assert_contains(check_of(with_boundary(x64(BASE), 7), with_boundary(x64(longest), 7)).findings.items[0].text,
                    "has slipped 2 instructions back");
    expect(with_boundary(x64(BASE), 7), with_boundary(x64(BASE), 5), "not checked");
}

TEST(an_edge_may_take_either_side_of_new_code)
{
    for (uint32_t offset = 5; offset <= 6; offset++)
        expect(with_boundary(x64(BASE), 5), with_boundary(x64("50 51 ffd0 52 90 53 55 56 57 c3"), offset), "");
}

TEST(an_ambiguous_or_vanished_edge_is_not_checked)
{
    expect(with_boundary(x64("50 51 51 51 c3"), 2), with_boundary(x64("50 51 51 51 51 c3"), 4), "not checked");
    expect(with_boundary(x64(BASE), 5), x64(LONGER), "not checked");
}

TEST(instructions_belong_to_their_inlinees)
{
    struct alignment *alignment = aligned(with_inlinee(with_boundary(x64(BASE), 0), 1, 5),
                                          with_inlinee(with_boundary(x64("50 51 40ffd0 52 53 55 c3"), 0), 1, 6));
    annotate_alignment(alignment, (struct address_namer){name_of, NULL}, &test_arena);
    struct buffer text = {0};
    render_listing(&text, alignment->base, false);
    assert_string_equal(buffer_string(&text),
                        "  push rax  ; IL_0010\n  push rcx  ; IL_0004 of C:Inlinee\n"
                        "  call rax  ; IL_0004 of C:Inlinee\n  push rdx\n  push rbx  ; IL_0020\n  push rbp\n"
                        "  push rsi  ; IL_0020\n  push rdi\n  ret\n");
    buffer_free(&text);
    inlinee_change_list changes = inlinee_changes(alignment, &test_arena);
    const struct inlinee_change expected[] = {{0x200, 1, 0}, {0, 0, 2}};
    assert_int_equal(changes.count, COUNT_OF(expected));
    assert_memory_equal(changes.items, expected, sizeof expected);
}

RUN_TESTS(cmocka_unit_test(edges_lie_between_instructions), cmocka_unit_test(a_variable_range_of_one_byte_is_empty),
          cmocka_unit_test(undecodable_code_is_not_checked), cmocka_unit_test(regions_and_scopes_nest),
          cmocka_unit_test(an_edge_follows_its_instruction),
          cmocka_unit_test(past_a_neighbour_only_a_stale_offset_is_a_slip),
          cmocka_unit_test(an_edge_may_take_either_side_of_new_code),
          cmocka_unit_test(an_ambiguous_or_vanished_edge_is_not_checked),
          cmocka_unit_test(instructions_belong_to_their_inlinees))
