// Lists of contexts, stored settings, and the key of the base's cache.
#include "collections/selection/selection.h"
#include "replay/asmdiffs/known_base.h"
#include "support/random.h"
#include "tests/unit/helpers/testing.h"

TEST(a_list_holds_exactly_the_numbers_that_it_names)
{
    enum {
        LIMIT = 60
    };
    static const char *const separators[] = {",", ", ", "\n", "\r\n", "\t", " # 61\n"};
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        struct buffer text = {0};
        uint64_t named = 0, listed = 0;
        for (uint64_t count = 1 + random_below(&seed, 6); count--;) {
            unsigned first = 1 + (unsigned)random_below(&seed, LIMIT - 8);
            unsigned last = first + (unsigned)random_below(&seed, 8);
            buffer_printf(&text, "%u", first);
            if (last > first)
                buffer_printf(&text, "-%u", last);
            buffer_text(&text, separators[random_below(&seed, COUNT_OF(separators))]);
            named |= (UINT64_C(2) << last) - (UINT64_C(1) << first);
        }
        index_list list = {0};
        struct error error;
        assert_true(index_list_parse(&list, buffer_string(&text), &error));
        vector_each (range, &list) {
            assert_int_equal(listed >> range->first, 0);
            listed |= (UINT64_C(2) << range->last) - (UINT64_C(1) << range->first);
        }
        assert_int_equal(listed, named);
        vector_free(&list);
        buffer_free(&text);
    }
}

TEST(settings_survive_being_stored)
{
    struct setting items[] = {{"A", "x=y", false}, {"B", "two\nlines\\n\\", false}, {"C", "", false}};
    struct buffer text = {0};
    struct arena arena = {0};
    struct settings read;
    settings_write(&(struct settings){items, COUNT_OF(items), COUNT_OF(items)}, &text);
    settings_read(&read, buffer_string(&text), &arena);
    assert_int_equal(read.count, COUNT_OF(items));
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        assert_string_equal(read.items[i].name, items[i].name);
        assert_string_equal(read.items[i].value, items[i].value);
    }
    arena_free(&arena);
    buffer_free(&text);
}

TEST(each_part_of_the_key_changes_it)
{
    struct interface interface = {0};
    struct process process = {.interface = &interface};
    struct stored_pack pack = {.process = &process};
    struct side base = {0};
    struct effective_settings settings = {0};
    void *parts[] = {
        &base.jit.content,           &settings.hash, &interface.hash, &pack.hash, &pack.first, &process.target.os,
        &process.target.architecture};
    struct hash key = base_cache_key(&base, &settings, &pack, false);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        *(uint8_t *)parts[i] ^= 1;
        assert_false(hash_equal(base_cache_key(&base, &settings, &pack, false), key));
        *(uint8_t *)parts[i] ^= 1;
        assert_true(hash_equal(base_cache_key(&base, &settings, &pack, false), key));
    }
}

RUN_TESTS(cmocka_unit_test(a_list_holds_exactly_the_numbers_that_it_names),
          cmocka_unit_test(settings_survive_being_stored), cmocka_unit_test(each_part_of_the_key_changes_it))
