// Who may read a file that is made from others.
#include "support/file.h"

#include "tests/unit/helpers/testing.h"

#include <sys/stat.h>
#include <unistd.h>

TEST(a_limit_lets_in_nobody_new)
{
    static const struct {
        struct file_access limit;
        mode_t for_group_1;
    } cases[] = {
        {{0600, 1}, 0600}, {{0640, 1}, 0640}, {{0604, 1}, 0604},        {{0640, 2}, 0600},
        {{0604, 2}, 0600}, {{0664, 2}, 0644}, {{0644, NO_GROUP}, 0600},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(file_access_within((struct file_access){0666, 1}, cases[i].limit).mode, cases[i].for_group_1);
    assert_int_equal(file_access_within((struct file_access){0666, NO_GROUP}, (struct file_access){0640, 1}).mode,
                     0600);
}

TEST(a_mode_that_is_tightened_during_the_write_stays)
{
    char path[] = "/tmp/file_test-XXXXXX";
    struct error error;
    struct new_file file;
    assert_true(close(mkstemp(path)) == 0 && chmod(path, 0644) == 0 && new_file_open(&file, path, 0666, &error));
    assert_true(chmod(path, 0600) == 0 && new_file_commit(&file, &error));
    assert_int_equal(file_access_of(path).mode, 0600);
    assert_int_equal(unlink(path), 0);
}

RUN_TESTS(cmocka_unit_test(a_limit_lets_in_nobody_new),
          cmocka_unit_test(a_mode_that_is_tightened_during_the_write_stays))
