// Decoding, printing and checking IL, and cuts of small methods.
#include "jitiface/il/print.h"
#include "replay/minimize/il/reduce.h"
#include "support/random.h"
#include "tests/unit/helpers/testing.h"

#define IL(text) ((struct il_body){(const uint8_t *)(text), sizeof(text) - 1, NULL, 0})
#define IL_WITH(text, ...) \
    ((struct il_body){(const uint8_t *)(text), sizeof(text) - 1, &(struct il_clause){__VA_ARGS__}, 1})

// Token N takes N values and returns an int; higher ones are unknown.
static bool call_effect(__attribute__((unused)) void *context, const struct il_instruction *call,
                        struct il_effect *effect)
{
    *effect = (struct il_effect){(uint32_t)call->operand, IL_INT32};
    return call->operand < 9;
}

static enum il_type type_of(__attribute__((unused)) void *context, __attribute__((unused)) enum il_type source,
                            __attribute__((unused)) uint32_t number)
{
    return IL_INT32;
}

static struct il_method method_of(struct il_body body)
{
    return (struct il_method){body, IL_VOID, .call_effect = call_effect, .type_of = type_of};
}

static void name_token(__attribute__((unused)) void *context, uint32_t token, struct buffer *out)
{
    if (token == 1)
        buffer_text(out, "One");
}

static void prints_as(struct il_body body, const char *expected)
{
    struct buffer out = {0};
    il_print(&out, &body, &(struct il_names){name_token, NULL});
    assert_string_equal(buffer_string(&out), expected);
    buffer_free(&out);
}

TEST(printing)
{
    prints_as(IL("\x1f\xfe\x22\0\0\xc0\x3f\xfe\x0c\x01\x80"),
              "IL_0000: ldc.i4.s -2\nIL_0002: ldc.r4 1.5\nIL_0007: ldloc 32769\n");
    prints_as(IL("\x28\1\0\0\0\x28\2\0\0\6"), "IL_0000: call One\nIL_0005: call 0x06000002\n");
    prints_as(IL("\0\0\0\0\x2b\xfd"), "IL_0000: nop x3\nIL_0003: nop\nIL_0004: br.s IL_0003\n");
    prints_as(IL("\x45\2\0\0\0\0\0\0\0\xf3\xff\xff\xff\x2a"), "IL_0000: switch (IL_000d, IL_0000)\nIL_000d: ret\n");
    prints_as(IL("\x24\x28\x2a"), "IL_0000: .byte 0x24\nIL_0001: .byte 0x28\nIL_0002: ret\n");
    prints_as(IL_WITH("\0\0\xde\2\xfe\x1a\x2a", 0, 1, 3, 4, 2, 1),
              "IL_0000: nop\ntry {\n    IL_0001: nop\n    IL_0002: leave.s IL_0006\n}\n"
              "catch One {\n    IL_0004: rethrow\n}\nIL_0006: ret\n");
    assert_int_equal(il_size_without_nops(&IL("\0\x20\0\0\0\0\0\x2a")), 6);
}

static void is_refused(struct il_body body, const char *reason)
{
    struct il_method method = method_of(body);
    struct error error = {""};
    assert_false(il_check(&method, &error));
    assert_contains(error.message, reason);
}

TEST(bad_il_is_refused)
{
    is_refused(IL(""), "entry point");
    is_refused(IL("\x20\0\0"), "not a whole instruction");
    is_refused(IL("\x45\xff\xff\xff\xff\x2a"), "not a whole instruction");
    is_refused(IL("\x2a\0"), "IL_0001: control falls out");
    is_refused(IL("\x2b\xff"), "not the start");
    is_refused(IL("\x16\x2b\2\xfe\x13\x4a\x7a"), "not the start");
    is_refused(IL("\x25\x7a"), "too few values");
    is_refused(IL("\x16\x2a"), "values are left");
    is_refused(IL("\x16\x2c\1\x16\x7a"), "stack depths");
    is_refused(IL("\xfe\x14\x28\0\0\0\0\x26\x2a"), "prefix");
    is_refused(IL("\xdc"), "does not belong");
    is_refused(IL_WITH("\0\xdc\x2a", IL_CLAUSE_FINALLY, 0, 1, 1, 1, 0), "control falls out");
    is_refused(IL_WITH("\x2b\1\xdc\x2a", IL_CLAUSE_FINALLY, 0, 2, 2, 1, 0), "crosses the edge");
    is_refused(IL_WITH("\xde\2\xde\0\x2a", IL_CLAUSE_FINALLY, 0, 2, 2, 2, 0), "crosses the edge");
    is_refused(IL_WITH("\x2b\1\0\xde\1\xdc\x2a", IL_CLAUSE_FINALLY, 2, 3, 5, 1, 0), "crosses the edge");
    is_refused(IL_WITH("\x2a\xdc", IL_CLAUSE_FINALLY, 0, 1, 1, 1, 0), "does not belong");
    is_refused(IL_WITH("\x16\x7a\xdc", IL_CLAUSE_FINALLY, 1, 1, 2, 1, 0), "start of a try");
    is_refused(IL_WITH("\xde\1\xdc\x2a", IL_CLAUSE_FINALLY, 0, 0, 2, 1, 0), "is empty");
    is_refused(IL_WITH("\0\0\0\x2a", IL_CLAUSE_FINALLY, 0, 2, 1, 2, 0), "overlap");
    is_refused(IL_WITH("\xdc\x14\x7a", IL_CLAUSE_FINALLY, 1, 2, 0, 1, 0), "misplaced");
    is_refused(IL_WITH("\x14\x7a\xdc", IL_CLAUSE_FINALLY, 0, 3, 2, 1, 0), "misplaced");
}

// Whether one cut of the kind gives exactly the expected bytes, and no clauses.
static bool yields(struct il_method method, enum il_cut_kind kind, const char *expected)
{
    struct arena arena = {0};
    struct il_cuts cuts;
    struct error error;
    assert_true(il_list_cuts(&arena, &method, &cuts, &error));
    bool found = false;
    vector_each (cut, &cuts) {
        struct il_body result = il_apply_cuts(&arena, &method, cut, 1);
        found |= cut->kind == kind && !result.clause_count && same_bytes(result.bytes, expected, result.size);
    }
    arena_free(&arena);
    return found;
}

#define CUTS_TO(before, kind, after) assert_true(yields(method_of(IL(before)), kind, after))

TEST(each_kind_of_cut)
{
    CUTS_TO("\x02\x0a\x03\x0b\x2a", IL_CUT_RUN, "\0\0\0\0\x2a");
    CUTS_TO("\x02\x0a\x03\x0b\x2a", IL_CUT_STATEMENT, "\x02\x0a\0\0\x2a");
    CUTS_TO("\x02\x0a\x03\x0b\x2a", IL_CUT_TAIL, "\0\x2a\0\0\x7a");
    CUTS_TO("\x02\x2c\2\x03\x0b\x2a", IL_CUT_BRANCH, "\0\x2b\2\0\0\x2a");
    CUTS_TO("\x02\x2c\2\x03\x0b\x2a", IL_CUT_BRANCH, "\0\0\0\x03\x0b\x2a");
    CUTS_TO("\x02\x2c\2\x03\x0b\x2a", IL_CUT_BRANCH, "\x02\0\x26\x03\x0b\x2a");
    CUTS_TO("\x2b\2\0\0\x2a", IL_CUT_BRANCH, "\0\0\0\0\x2a");
    CUTS_TO("\x02\x45\1\0\0\0\1\0\0\0\x2a\x2a", IL_CUT_BRANCH, "\0\0\0\0\0\0\0\0\x2b\1\0\x2a");
    CUTS_TO("\x02\x03\x58\x0a\x2a", IL_CUT_EXPRESSION, "\0\0\x16\x0a\x2a");
    CUTS_TO("\x02\x6a\x65\x26\x2a", IL_CUT_EXPRESSION, "\0\x16\x6a\x26\x2a");
    CUTS_TO("\x02\x03\x58\x0a\x2a", IL_CUT_OPERATION, "\0\x03\0\x0a\x2a");
    CUTS_TO("\x14\x28\1\0\0\0\x0a\x2a", IL_CUT_OPERATION, "\x14\0\0\0\x26\x16\x0a\x2a");
    CUTS_TO("\x02\x2c\6\x28\x09\0\0\0\x0a\x2a", IL_CUT_STATEMENT, "\x02\x2c\6\0\0\0\0\0\0\x2a");
    assert_true(
        yields(method_of(IL_WITH("\xde\1\xdc\x2a", IL_CLAUSE_FINALLY, 0, 2, 2, 1, 0)), IL_CUT_CLAUSE, "\x2b\1\0\x2a"));
}

TEST(code_after_an_osr_entry_stays_reachable)
{
    struct il_method method = method_of(IL("\x02\x0a\x03\x0b\x2a"));
    method.osr_entry = 2;
    assert_true(yields(method, IL_CUT_TAIL, "\0\x2a\x03\x0b\x2a"));
}

TEST(any_bytes_are_safe)
{
    static const uint8_t likely[] = {0, 0, 0, 1, 2, 0x16, 0x25, 0x26, 0x2a, 0x2b, 0x2c, 0x7a, 0xdc, 0xde, 0xfe, 0x11};
    unsigned valid = 0;
    for (uint64_t round = 0, seed = 1; round < 100000; round++) {
        struct arena arena = {0};
        uint32_t size = 1 + (uint32_t)random_below(&seed, 16), fields[6];
        uint8_t *bytes = allocate_zeroed(size, 1);
        for (uint32_t i = 0; i < size; i++)
            bytes[i] = round % 4 ? likely[random_below(&seed, sizeof likely)] : (uint8_t)random_next(&seed);
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = (uint32_t)random_below(&seed, round % 7 ? size : UINT32_MAX);
        struct il_clause clause = {fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]};
        struct il_method method = method_of((struct il_body){bytes, size, &clause, round % 3 == 0});

        struct buffer out = {0};
        il_print(&out, &method.body, NULL);
        assert_contains(buffer_string(&out), "IL_0000: ");
        struct il_cuts cuts;
        struct error error;
        if (il_list_cuts(&arena, &method, &cuts, &error)) {
            valid++;
            method.body = il_apply_cuts(&arena, &method, cuts.items, cuts.count);
            assert_true(il_check(&method, &error));
        }
        buffer_free(&out);
        free(bytes);
        arena_free(&arena);
    }
    assert_true(valid > 100);
}

RUN_TESTS(cmocka_unit_test(printing), cmocka_unit_test(bad_il_is_refused), cmocka_unit_test(each_kind_of_cut),
          cmocka_unit_test(code_after_an_osr_entry_stays_reachable), cmocka_unit_test(any_bytes_are_safe))
