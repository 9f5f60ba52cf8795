// Buffers, maps, text and escaping.
#include "support/arena.h"
#include "support/escape.h"
#include "support/map.h"
#include "support/random.h"
#include "support/text.h"
#include "tests/unit/helpers/testing.h"

static void check_escape(void (*escape)(struct buffer *, const char *), const char *text, const char *expected)
{
    struct buffer out = {0};
    escape(&out, text);
    assert_string_equal(buffer_string(&out), expected);
    buffer_free(&out);
}

TEST(text_stays_text)
{
    check_escape(escape_line, "a\x1b[0m\n\xff\xc3\xa9", "a\\x1B[0m\\x0A\\xFF\xc3\xa9");
    check_escape(escape_csv, "M(int,\"x\")", "\"M(int,\"\"x\"\")\"");
    check_escape(escape_csv, "=1+1", "\"'=1+1\"");
    check_escape(escape_json, "</script>\"\xff", "\"\\u003c/script>\\\"\\\\xFF\"");
    check_escape(escape_markdown, "a|*b*", "a&#124;&#42;b&#42;");
    check_escape(escape_shell, "it's $x", "'it'\\''s $x'");
    check_escape(escape_shell, "", "''");
}

TEST(lines_end_in_any_way)
{
    char text[] = "\xef\xbb\xbf"
                  "a \r\n\rb\nc";
    const char *expected[] = {"a", "", "b", "c"};
    struct lines lines = lines_of(text);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(lines_next(&lines), expected[i]);
    assert_null(lines_next(&lines));
    assert_int_equal(lines.number, 4);
}

TEST(numbers_are_whole_and_unsigned)
{
    uint64_t value;
    assert_true(parse_unsigned("010", 0, &value) && value == 10);
    assert_true(parse_unsigned("0X10", 0, &value) && value == 16);
    const char *refused[] = {"", "-1", " 1", "1x", "a", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(parse_unsigned(refused[i], 0, &value));
}

TEST(utf16_round_trips)
{
    const char *text = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80";
    struct buffer wide = {0}, narrow = {0};
    append_utf8_as_utf16(&wide, text);
    assert_int_equal(wide.size, 12);
    append_utf16_as_utf8(&narrow, (const uint16_t *)wide.bytes, 5);
    assert_string_equal(buffer_string(&narrow), text);
    buffer_free(&wide);
    buffer_free(&narrow);
}

TEST(varints_and_maps_keep_random_values)
{
    struct buffer buffer = {0};
    struct map map = {0};
    uint64_t seed = 1;
    for (unsigned i = 0; i < 5000; i++) {
        uint64_t value = random_next(&seed) >> i % 64;
        buffer_varint(&buffer, zigzag(value));
        map_put(&map, value, value | 1);
    }
    struct reader reader = reader_of(buffer.bytes, buffer.size);
    seed = 1;
    for (unsigned i = 0; i < 5000; i++) {
        uint64_t value = random_next(&seed) >> i % 64;
        assert_int_equal(unzigzag(reader_varint(&reader)), value);
        assert_int_equal(map_get(&map, value), value | 1);
    }
    assert_false(reader.failed);
    assert_int_equal(reader_varint(&reader), 0);
    assert_true(reader.failed);
    buffer_free(&buffer);
    map_free(&map);
}

TEST(an_arena_is_zeroed_after_a_reset)
{
    struct arena arena = {0};
    for (size_t size = 1; size < 1 << 24; size *= 7) {
        uint8_t *bytes = arena_new(&arena, uint8_t, size);
        assert_int_equal(bytes[0] | bytes[size - 1], 0);
        memset(bytes, 0xff, size);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

RUN_TESTS(cmocka_unit_test(text_stays_text), cmocka_unit_test(lines_end_in_any_way),
          cmocka_unit_test(numbers_are_whole_and_unsigned), cmocka_unit_test(utf16_round_trips),
          cmocka_unit_test(varints_and_maps_keep_random_values), cmocka_unit_test(an_arena_is_zeroed_after_a_reset))
