#include "replay/base/json.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

TEST(numbers_are_short_and_null_where_not_finite)
{
    const double numbers[] = {0, -0.25, 1200, 0.001, 1e300, NAN, INFINITY};
    struct buffer json = {0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        json_put_number(&json, numbers[i]);
        buffer_put(&json, " ");
    }
    assert_string_equal(json.data, "0 -0.25 1200 0.001 1e+300 null null ");
    free(json.data);
}

TEST(any_number_reads_back_exactly)
{
    uint64_t seed = unit_seed();
    struct buffer json = {0};
    for (size_t round = unit_rounds(20000); round > 0; round--) {
        double digits = (double)(unit_random(&seed) >> unit_random(&seed) % 64);
        double number = digits / pow(10, (double)(unit_random(&seed) % 40) - 10);
        json.size = 0;
        json_put_number(&json, number);
        assert_true(strtod(json.data, NULL) == number);
    }
    free(json.data);
}

TEST(text_is_valid_and_cannot_end_a_script)
{
    struct buffer json = {0};
    json_put_text(&json, "<\"\n\xff é\u2029");
    assert_string_equal(json.data, "\"\\u003c\\u0022\\u000a? é\\u2029\"");
    free(json.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_short_and_null_where_not_finite),
        cmocka_unit_test(any_number_reads_back_exactly),
        cmocka_unit_test(text_is_valid_and_cannot_end_a_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
