// The verdict and the digest: no spurious diff, and no hidden one.
#include "diff/relocation/relocation.h"
#include "diff/verdict.h"
#include "tests/unit/outputs.h"
#include "tests/unit/testing.h"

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
    assert_true(output_relocate(base, &test_arena, &error));
    check_unpatched(base, diff, reasons);
    assert_true(output_relocate(diff, &test_arena, &error));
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

RUN_TESTS(cmocka_unit_test(thumb_calls_compare_by_target_at_any_distance))
