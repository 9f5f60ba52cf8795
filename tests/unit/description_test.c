// Descriptions that lack what the registry names, or whose hooks' parameters have moved.
#include "jitiface/capture/capture.h"
#include "jitiface/context/marshal.h"
#include "jitiface/description/catalog.h"
#include "tests/unit/helpers/testing.h"

static struct arena arena;
static struct error error;

static const char *replaced(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    assert_non_null(at);
    return arena_printf(&arena, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
}

// The .NET 10 ABI with one piece of its text replaced, and with some lines of meaning of its own.
static const char *net10(const char *old, const char *new, const char *meaning)
{
    const char *abi = replaced(builtin_abi_for("7a8cbc56-9e19-4321-80b9-a0d2c578c945"), old, new);
    return arena_printf(&arena, "%s\nmeaning\n%s\n", abi, meaning);
}

static struct interface *load(const char *abi)
{
    struct interface *interface = interface_from_abi(abi, &error);
    if (!interface)
        fail_msg("%s", error.message);
    return interface;
}

TEST(a_missing_query_turns_off_just_its_features_unless_it_is_required)
{
    static const struct {
        const char *name;
        size_t member;
        unsigned features;
    } rows[] = {
#define X(name, parameters, features) {#name, KNOWN(name), features},
        KNOWN_QUERIES(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].features == SOME_RELEASES)
            continue;
        const char *abi = net10(arena_printf(&arena, "  %s(", rows[i].name), "  renamed(", "");
        struct interface *interface = interface_from_abi(abi, &error);
        assert_int_equal(interface == NULL, rows[i].features == REQUIRED);
        assert_contains(interface ? interface->missing.items[0].warning : error.message, rows[i].name);
        assert_true(!interface ||
                    (interface->features_off == rows[i].features && known_query(interface, rows[i].member)->problem));
        interface_free(interface);
    }
}

TEST(each_kind_of_lack_is_named_with_its_feature)
{
    static const char *const cases[][4] = {
        {"getArrayRank(class)", "getArrayRank(method)", "", "getArrayRank is undescribed (the type of parameter 1"},
        {"getArrayRank(class)", "getArrayRank(u32, class)", "getArrayRank(u32 mode, class class) -> u32 stable",
         "getArrayRank does not take (class), which turns off the names of methods"},
        {" contextHandle\n", " renamed\n", "", "CORINFO_CALL_INFO.contextHandle is missing, which turns off replaying"},
        {" CORINFO_FLG_SHAREDINST\n", " RENAMED\n", "", "CORINFO_FLG_SHAREDINST is missing, which turns off borrowing"},
        {"getClassAssemblyName(", "renamed(", "", "getClassAssemblyName is missing"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct interface *interface = load(net10(cases[i][0], cases[i][1], cases[i][2]));
        assert_int_equal(interface->missing.count, 1);
        assert_contains(interface->missing.items[0].warning, cases[i][3]);
        interface_free(interface);
    }
}

// Frees the interface.
static struct inlined_call inlined_by(struct interface *interface, uint64_t *frame)
{
    struct capture capture = {.interface = interface, .arena = &arena};
    capture_before(&capture,
                   &(struct call){interface, interface_query(interface, "reportInliningDecision"), frame, NULL});
    interface_free(interface);
    assert_int_equal(capture.output.inlined_calls.count, 1);
    return capture.output.inlined_calls.items[0];
}

TEST(a_hook_follows_its_parameters_when_they_move)
{
    const char *line = "reportInliningDecision(u32 depth, i32 decision, method inlinee, method inliner, skip reason) "
                       "notice acts hook=inlining ignored \"it is a report\"";
    struct interface *interface = load(
        net10("reportInliningDecision(method, method, u32,", "reportInliningDecision(u32, u32, method, method,", line));
    struct inlined_call call = inlined_by(interface, (uint64_t[FRAME_WORDS]){0, 7, 0, 0x200, 0x100});
    assert_true(call.inliner == 0x100 && call.inlinee == 0x200);
}

static const char other_names[] =
    "reportInliningDecision(method a, method b, i32 c, skip d, u32 e) notice acts hook=inlining";

static const char *with_other_names(void)
{
    return net10("reportInliningDecision(method, method, u32, char*",
                 "reportInliningDecision(method, method, u32, char*, u32", other_names);
}

TEST(a_line_that_lacks_a_parameter_of_its_hook_is_refused)
{
    struct interface *interface = load(with_other_names());
    assert_contains(interface_query(interface, "reportInliningDecision")->problem, "needs a parameter named inliner");
    interface_free(interface);
}

// The first release stored no `digest` line and no constants.
TEST(a_description_of_the_first_release_goes_by_position_and_gets_the_constants)
{
    const char *text = arena_printf(&arena, "%s%s", with_other_names(), replaced(builtin_meaning, "\ndigest ", "\n# "));
    while (strstr(text, "\nconstant "))
        text = replaced(text, "\nconstant ", "\n# ");
    struct interface *interface = interface_load(text, &error);
    assert_non_null(interface);
    assert_int_equal(interface->missing.count, 0);
    assert_int_equal(interface->constants.CORINFO_VIRTUALCALL_STUB, 2);
    struct inlined_call call = inlined_by(interface, (uint64_t[FRAME_WORDS]){0, 0x100, 0x200, 0});
    assert_true(call.inliner == 0x100 && call.inlinee == 0x200);
}

TEST(constants_come_from_the_abi_before_the_meaning)
{
    struct interface *interface =
        load(net10("enum macros\n", "enum macros\n  9 IAT_PVALUE\n",
                   "constant IAT_PVALUE 8\nconstant IAT_VALUE 7\nconstant pgo-item-sizes 0 16"));
    assert_true(interface->constants.IAT_PVALUE == 9 && interface->constants.IAT_VALUE == 7);
    uint64_t item[8] = {0};
    field_write(interface->fields.PgoInstrumentationSchema_InstrumentationKind, item, 0x41);
    field_write(interface->fields.PgoInstrumentationSchema_Count, item, 3);
    assert_int_equal(pgo_extent_of(interface, item).size, 48);
    interface_free(interface);
}

RUN_TESTS(cmocka_unit_test(a_missing_query_turns_off_just_its_features_unless_it_is_required),
          cmocka_unit_test(each_kind_of_lack_is_named_with_its_feature),
          cmocka_unit_test(a_hook_follows_its_parameters_when_they_move),
          cmocka_unit_test(a_line_that_lacks_a_parameter_of_its_hook_is_refused),
          cmocka_unit_test(a_description_of_the_first_release_goes_by_position_and_gets_the_constants),
          cmocka_unit_test(constants_come_from_the_abi_before_the_meaning))
