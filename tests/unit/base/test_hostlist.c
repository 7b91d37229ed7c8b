#include "tests/unit/unit.h"

#include "replay/base/hostlist.h"

#include <string.h>

static void expect_names(const char *list, const char *expected, const char *compressed)
{
    struct texts names = {0};
    struct error error;
    assert_true(hostlist_expand(list, &names, &error));
    struct buffer text = {0};
    for (size_t i = 0; i < names.count; i++)
        buffer_format(&text, " %s", names.items[i]);
    assert_string_equal(text.data + 1, expected);
    char *again = hostlist_compress((const char *const *)names.items, names.count);
    assert_string_equal(again, compressed);
    free(again);
    free(text.data);
    texts_destroy(&names);
}

TEST(lists_expand_as_slurm_expands_them)
{
    expect_names("cn[08-10,20]", "cn08 cn09 cn10 cn20", "cn[08-10,20]");
    expect_names("n[9-10], login  x1", "n9 n10 login x1", "n[9-10],login,x1");
    expect_names("r[1-2]n[0-1]", "r1n0 r1n1 r2n0 r2n1", "r1n[0-1],r2n[0-1]");
    expect_names("n[1-2]-ib", "n1-ib n2-ib", "n1-ib,n2-ib");
    expect_names("n1,n02,n3", "n1 n02 n3", "n[1,02,3]");
}

TEST(bad_and_huge_lists_are_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"n[1-", "'[' has no ']'"},
        {"n1]", "']' has no '['"},
        {"n[]", "a number is missing"},
        {"n[1,]", "a number is missing"},
        {"n[5-2]", "backwards"},
        {"n[1x]", "character 4"},
        {",", "names no node"},
        {"n[0-99999999999]", "more than 1048576"},
        {"n[1234567890123456789]", "too long"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct texts names = {0};
        struct error error;
        assert_false(hostlist_expand(cases[i][0], &names, &error));
        assert_non_null(strstr(error.text, cases[i][1]));
        assert_int_equal(names.count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_expand_as_slurm_expands_them),
        cmocka_unit_test(bad_and_huge_lists_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
