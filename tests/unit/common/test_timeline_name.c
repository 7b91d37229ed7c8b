#include "tests/unit/unit.h"

#include "common/timeline_name.h"

#include <string.h>

TEST(a_prefix_and_a_directory_give_the_documented_names)
{
    char path[64];
    assert_true(timeline_name(path, sizeof path, "missing/run", "cn1", 42));
    assert_string_equal(path, "missing/run_cn1_42.evz");
    assert_true(timeline_name(path, sizeof path, "missing/", "../x", 0));
    assert_string_equal(path, "missing/earviz_..-x_0.evz");
    assert_true(timeline_name(path, sizeof path, ".", "cn1", 42));
    assert_string_equal(path, "./earviz_cn1_42.evz");
    assert_false(timeline_name(path, strlen("p_n_1.evz"), "p", "n", 1));
}

TEST(a_tail_shares_the_stem_of_its_nodes_file)
{
    char path[64];
    assert_true(timeline_tail_name(path, sizeof path, "p_a-1_42.evz", 0xabc, 7));
    assert_string_equal(path, "p_a-1_42.tail-0000000000000abc-000007.evz");
    assert_true(timeline_is_tail(path));
    assert_false(timeline_is_tail("p.tail-1_a-1_42.evz"));
    assert_int_equal(timeline_stem_length(path), strlen("p_a-1_42"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prefix_and_a_directory_give_the_documented_names),
        cmocka_unit_test(a_tail_shares_the_stem_of_its_nodes_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
