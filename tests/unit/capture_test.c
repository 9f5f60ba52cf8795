// What a JIT of a changed interface reports is compared in full, and nothing beyond it is.
#include "diff/verdict.h"
#include "jitiface/capture/capture.h"
#include "jitiface/description/catalog.h"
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

RUN_TESTS(cmocka_unit_test(every_bit_of_a_new_field_is_compared),
          cmocka_unit_test(the_whole_location_of_an_unknown_kind_of_variable_is_compared),
          cmocka_unit_test(patchpoint_info_with_an_odd_number_of_fields_ends_with_its_last_offset))
