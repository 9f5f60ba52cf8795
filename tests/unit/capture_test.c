// What a JIT of a changed interface reports is compared in full, and nothing beyond it is.
#include "diff/verdict.h"
#include "jitiface/capture/internal.h"
#include "jitiface/description/catalog.h"
#include "support/process/host_x64.h"
#include "tests/unit/helpers/testing.h"

static struct arena arena;

// The .NET 10 interface, with one piece of its text replaced.
static struct interface *changed_interface(const char *old, const char *new)
{
    const char *text = builtin_abi_for("7a8cbc56-9e19-4321-80b9-a0d2c578c945"), *at = strstr(text, old);
    assert_non_null(at);
    struct error error;
    struct interface *interface =
        interface_from_abi(arena_printf(&arena, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old)), &error);
    assert_non_null(interface);
    return interface;
}

static struct output output_of(const struct interface *interface, const char *name, uint64_t *frame)
{
    struct capture capture = {.interface = interface, .arena = &arena};
    capture_before(&capture, &(struct call){interface, interface_query(interface, name), frame, NULL});
    return capture.output;
}

// The reasons that two calls differ for, where the second has one word of the array changed.
static unsigned reasons_after_change(const struct interface *interface, const char *name, uint64_t *frame,
                                     uint32_t *word)
{
    struct output before = output_of(interface, name, frame);
    *word ^= 0x80000000;
    struct output after = output_of(interface, name, frame);
    *word ^= 0x80000000;
    return outputs_compare(&before, &after, &arena);
}

TEST(every_bit_of_a_new_field_is_compared)
{
    struct interface *interface =
        changed_interface("struct NativeVarInfo 40\n", "struct NativeVarInfo 48\n  40 u64 new\n");
    uint32_t variable[12] = {0};
    uint64_t frame[FRAME_WORDS] = {0, 0, 1, as_word(variable)};
    assert_int_equal(reasons_after_change(interface, "setVars", frame, &variable[10]), DIFF_DEBUG);
    assert_int_equal(reasons_after_change(interface, "setVars", frame, &variable[11]), DIFF_DEBUG);
    interface_free(interface);
}

TEST(the_whole_location_of_an_unknown_kind_of_variable_is_compared)
{
    enum {
        KIND = 4,
        LAST_LOCATION_WORD = 8,
        IN_REGISTER = 0,
        UNKNOWN = 11
    };
    struct interface *interface = changed_interface("\n", "\n");
    uint32_t variable[10] = {[KIND] = IN_REGISTER};
    uint64_t frame[FRAME_WORDS] = {0, 0, 1, as_word(variable)};
    assert_int_equal(reasons_after_change(interface, "setVars", frame, &variable[LAST_LOCATION_WORD]), 0);
    variable[KIND] = UNKNOWN;
    assert_int_equal(reasons_after_change(interface, "setVars", frame, &variable[LAST_LOCATION_WORD]), DIFF_DEBUG);
    interface_free(interface);
}

// The offsets then begin in the struct's padding.
TEST(patchpoint_info_with_an_odd_number_of_fields_ends_with_its_last_offset)
{
    struct interface *interface = changed_interface("  36 i32 m_monitorAcquiredOffset\n  40 i32[0]", "  36 i32[0]");
    uint32_t info[12] = {[4] = 2}; // The number of locals.
    uint64_t frame[FRAME_WORDS] = {0, as_word(info)};
    assert_int_equal(reasons_after_change(interface, "setPatchpointInfo", frame, &info[10]), DIFF_DEBUG);
    assert_int_equal(reasons_after_change(interface, "setPatchpointInfo", frame, &info[11]), 0);
    interface_free(interface);
}

static size_t implied_in(enum block_role role, const void *bytes, uint32_t size, struct address_range jit)
{
    struct block blocks[] = {{BLOCK_HOT_CODE, 0x4000, 0x4000, HOST_UNUSED_ADDRESS, arena_allocate(&arena, 0x4000, 1)},
                             {BLOCK_DATA, 64, 64, HOST_UNUSED_ADDRESS + 0x5000, arena_allocate(&arena, 64, 1)}};
    memcpy(blocks[role == BLOCK_DATA].bytes, bytes, size);
    struct output output = {.target = {ARCHITECTURE_X64, TARGET_OS_UNIX},
                            .blocks = {blocks, .count = COUNT_OF(blocks)}};
    add_implied_relocations(&output, jit, NULL, &arena);
    return output.relocations.count;
}

TEST(two_entries_of_a_jump_table_are_no_pointer)
{
    const uint32_t table[] = {0x2fdd, HOST_UNUSED_ADDRESS >> 32};
    const uint64_t pointer = HOST_UNUSED_ADDRESS + 0x2fdd;
    assert_int_equal(implied_in(BLOCK_DATA, table, sizeof table, (struct address_range){0}), 0);
    assert_int_equal(implied_in(BLOCK_DATA, &pointer, sizeof pointer, (struct address_range){0}), 1);
}

TEST(only_an_immediate_can_be_an_address_in_the_jit)
{
    const struct address_range jit = {0x7fe90c700000, 4 << 20};
    const uint8_t jumps[] = {0x8b, 0x08, 0x3b, 0xc8, 0x7e, 0x0c, 0xe9, 0x7f, 0, 0}; // mov; cmp; jle; jmp
    const uint8_t move[] = {0x49, 0xbe, 0x3b, 0xc8, 0x7e, 0x0c, 0xe9, 0x7f, 0, 0};
    assert_int_equal(implied_in(BLOCK_HOT_CODE, jumps, sizeof jumps, jit), 0);
    assert_int_equal(implied_in(BLOCK_HOT_CODE, move, sizeof move, jit), 1);
}

RUN_TESTS(cmocka_unit_test(two_entries_of_a_jump_table_are_no_pointer),
          cmocka_unit_test(only_an_immediate_can_be_an_address_in_the_jit),
          cmocka_unit_test(every_bit_of_a_new_field_is_compared),
          cmocka_unit_test(the_whole_location_of_an_unknown_kind_of_variable_is_compared),
          cmocka_unit_test(patchpoint_info_with_an_odd_number_of_fields_ends_with_its_last_offset))
