// Derives descriptions from the headers in tests/fixtures/derive, as they are and with edits.
#include "tests/unit/helpers/testing.h"

#include "jitiface/derive/derive.h"
#include "support/arena.h"
#include "support/file.h"
#include "tests/unit/helpers/abi_probe.h"

#include <unistd.h>

// Replaces the first `old` in each header that has it.
struct edit {
    const char *old, *new;
};

static struct {
    struct arena arena;
    const char *folder, *checkout, *scratch;
    struct buffer abi, report;
    struct error error;
} test;

static int set_up(__attribute__((unused)) void **state)
{
    test.folder = mkdtemp(arena_string(&test.arena, "/tmp/derive-test-XXXXXX"));
    test.checkout = arena_printf(&test.arena, "%s/Zo\u00eb's $HOME \"runtime\"", test.folder);
    test.scratch = arena_printf(&test.arena, "%s/scratch space", test.folder);
    return !test.folder || !make_folders(test.scratch, 0700, &test.error) || setenv("TMPDIR", test.scratch, 1) != 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    bool left_files = rmdir(test.scratch) != 0;
    remove_tree(test.folder);
    arena_free(&test.arena);
    buffer_free(&test.abi);
    buffer_free(&test.report);
    return unsetenv("TMPDIR") != 0 || left_files;
}

static const char *edited(const char *text, struct edit edit)
{
    const char *at = strstr(text, edit.old);
    return at ? arena_printf(&test.arena, "%.*s%s%s", (int)(at - text), text, edit.new, at + strlen(edit.old)) : text;
}

// Copies the headers to `place` in the checkout, and derives from that. The edits end with an empty one.
static bool derive_edited(const char *place, const struct edit *edits)
{
    static const char *const headers[] = {"corjit.h", "corinfo.h", "corinfoinstructionset.h", "jiteeversionguid.h",
                                          "patchpointinfo.h"};
    const char *folder = arena_printf(&test.arena, "%s/%s", test.checkout, place);
    assert_true(make_folders(folder, 0700, &test.error));
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        struct buffer original = {0};
        assert_true(file_read(arena_printf(&test.arena, "%s/%s", DERIVE_FIXTURES, headers[i]), 1 << 20, &original,
                              &test.error));
        const char *text = buffer_string(&original);
        for (const struct edit *edit = edits; edit->old; edit++)
            text = edited(text, *edit);
        assert_true(
            file_replace(arena_printf(&test.arena, "%s/%s", folder, headers[i]), text, strlen(text), &test.error));
        buffer_free(&original);
    }
    test.abi.size = 0;
    return derive_abi(test.checkout, &test.abi, &test.error);
}
#define DERIVE(...) derive_edited("src/coreclr/inc", (struct edit[]){__VA_ARGS__, {0}})

static const char *derived(bool ok)
{
    if (!ok)
        fail_msg("%s", test.error.message);
    return buffer_string(&test.abi);
}

static const char *checked(const char *abi, const char *checkout)
{
    test.report.size = 0;
    bool agrees = abi_agrees_with_headers(abi, checkout, &test.report, &test.error);
    if (!agrees && !test.report.size)
        fail_msg("%s", test.error.message);
    assert_int_equal(agrees, strstr(buffer_string(&test.report), ": 0 wrong") != NULL);
    return buffer_string(&test.report);
}

static const char *expected(void)
{
    test.report.size = 0;
    assert_true(file_read(DERIVE_FIXTURES "/expected.abi", 1 << 20, &test.report, &test.error));
    return arena_string(&test.arena, buffer_string(&test.report));
}

TEST(a_folder_of_headers_gives_its_description)
{
    const char *abi = derived(derive_abi(DERIVE_FIXTURES, &test.abi, &test.error));
    assert_string_equal(abi, expected());
    assert_string_equal(checked(abi, DERIVE_FIXTURES), "13 slots, 7 structs and 20 fields checked: 0 wrong\n");
}

TEST(an_old_tree_with_a_byte_order_mark_and_crlf_gives_the_same)
{
    const struct edit edits[] = {{"// ", "\xef\xbb\xbf// "}, {"once\n", "once\r\n"}, {"0x10\n", "0x10\r\n"}, {0}};
    assert_string_equal(derived(derive_edited("src/coreclr/src/inc", edits)), expected());
}

TEST(a_new_guid_an_inserted_method_and_a_grown_struct_come_out)
{
    const char *abi = derived(DERIVE({"0x0123abcd", "0xfedc0000"},
                                     {"    int notVirtual();", "virtual double getWeight(Weights &, int64_t) = 0;"},
                                     {"struct CORINFO_SIG_INFO {", "struct Weights { float edges[2][3]; };\n"
                                                                   "struct CORINFO_SIG_INFO { bool isAsync;"}));
    assert_contains(abi, "guid fedc0000-0001-f002-8001-020304050607\n");
    assert_contains(abi, "CORINFO_SIG_INFO*)\n  getWeight(Weights*, i64) -> f64\n  getStringLiteral(");
    assert_contains(abi, "struct Weights 24\n  0 f32[6] edges\n");
    assert_contains(abi, "struct CORINFO_SIG_INFO 40\n  0 bool isAsync\n  8 class retTypeClass\n  16 u8 retType\n");
    assert_string_equal(checked(abi, test.checkout), "14 slots, 8 structs and 22 fields checked: 0 wrong\n");

    const char *stale = checked(expected(), test.checkout);
    assert_contains(stale, "the slot of getStringLiteral is 3, not 2\n");
    assert_contains(stale, "the slot count of ICorJitInfo is 10, not 9\n");
    assert_contains(stale, "the size of CORINFO_SIG_INFO is 40, not 32\n");
    assert_contains(stale, "the offset of CORINFO_SIG_INFO.numArgs is 18, not 10\n");
    assert_contains(stale, "the offset of CORINFO_SIG_INFO.args is 24, not 16\n");
}

TEST(unusual_declarations_come_out)
{
    const char *abi = derived(DERIVE(
        {"struct CORINFO_CONST_LOOKUP {", "struct Base { int16_t first; };\n"
                                          "#include <pshpack4.h>\n"
                                          "struct Odd : Base { uint8_t low : 3, high : 5; struct { void *p; } inner;\n"
                                          "                    Odd *next; };\n"
                                          "#include <poppack.h>\n"
                                          "struct CORINFO_CONST_LOOKUP { Odd *odd;"},
        {"virtual bool logMsg", "PatchpointInfo *getOSRInfo() override = 0; virtual bool logMsg"},
        {"#define IMAGE_REL_BASED_REL32 0x10\n#define IMAGE_REL_TLSGD (0x100 + 5)", ""}));
    assert_contains(abi,
                    "struct Odd 20\n  0 i16 first\n  2 u8 low\n  2 u8 high\n  4 Odd_inner inner\n  12 Odd* next\n");
    assert_contains(abi, "struct Odd_inner 8\n  0 void* p\n");
    assert_null(strstr(abi, "enum macros"));
    assert_contains(checked(abi, test.checkout), "13 slots, 9 structs and 27 fields checked: 0 wrong");
}

TEST(a_layout_that_depends_on_the_target_is_pointed_out)
{
    const char *abi = derived(DERIVE({"size_t osPageSize;", "\n#ifdef TARGET_64BIT\nsize_t osPageSize;\n#endif\n"}));
    assert_contains(abi, "# Not for TARGET_ARM: ");
    assert_null(strstr(abi, "TARGET_ARM64"));
}

TEST(what_cannot_be_described_is_named)
{
    static const struct {
        struct edit edit;
        const char *message;
    } cases[] = {
        {{"size_t osPageSize;", "PageSize first; PageCount second;"}, "src/coreclr/inc/corinfo.h:"},
        {{"size_t osPageSize;", "PageSize first; PageCount second;"}, "'PageSize'"},
        {{"#include <specstrings.h>", "#include <absent.h>"}, "absent.h"},
        {{"size_t osPageSize;", "long double wide;"}, "CORINFO_EE_INFO::wide: it has a scalar of more than 64 bits"},
        {{"int notVirtual();", "virtual ~ICorStaticInfo() {}"}, "ICorJitInfo::~ICorStaticInfo: it does not take"},
        {{"int notVirtual();", "virtual void print(int, ...) = 0;"}, "print: it takes a variable number"},
        {{"public ICorStaticInfo", "public virtual ICorStaticInfo"}, "a second or virtual base class"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(DERIVE(cases[i].edit));
        assert_contains(test.error.message, cases[i].message);
        assert_null(strchr(test.error.message, '\n'));
        assert_int_equal(test.abi.size, 0);
    }
}

TEST(a_wrong_path_or_compiler_is_named)
{
    assert_false(derive_abi(test.checkout, &test.abi, &test.error));
    assert_contains(test.error.message, "\"runtime\": No such file or directory");
    assert_false(derive_abi(test.folder, &test.abi, &test.error));
    assert_contains(test.error.message, "has no src/coreclr/inc/corjit.h");

    static const char *const compilers[][2] = {{"no-such-compiler -O1", "no-such-compiler: not found"},
                                               {"false", "exit status 1"},
                                               {"true", "cannot read the compiler's output"}};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        setenv("CXX", compilers[i][0], 1);
        bool ok = derive_abi(DERIVE_FIXTURES, &test.abi, &test.error);
        unsetenv("CXX");
        assert_false(ok);
        assert_contains(test.error.message, compilers[i][1]);
    }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

RUN_TESTS(CASE(a_folder_of_headers_gives_its_description),
          CASE(an_old_tree_with_a_byte_order_mark_and_crlf_gives_the_same),
          CASE(a_new_guid_an_inserted_method_and_a_grown_struct_come_out), CASE(unusual_declarations_come_out),
          CASE(a_layout_that_depends_on_the_target_is_pointed_out), CASE(what_cannot_be_described_is_named),
          CASE(a_wrong_path_or_compiler_is_named))
