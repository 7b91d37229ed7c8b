#include "tests/unit/unit.h"

#include "replay/output/report/report_pack.h"

#include <math.h>

TEST(neighbouring_values_have_neighbouring_codes_across_a_power_of_ten)
{
    static const double values[] = {9.98, 9.99, 10.0, 10.1, 10.2};
    for (size_t i = 1; i < COUNT_OF(values); i++)
        assert_int_equal(pack_code(values[i], 3) - pack_code(values[i - 1], 3), 1);
    assert_int_equal(pack_code(9.996, 3), pack_code(10, 3));
    assert_int_equal(pack_code(10.04, 3), pack_code(10, 3));
}

TEST(what_is_no_ordinary_number_has_a_code_too)
{
    assert_int_equal(pack_code(NAN, 5), 0);
    assert_int_equal(pack_code(0, 5), 1);
    assert_int_equal(pack_code(-1e-300, 5), 1);
    assert_int_equal(pack_code(-2.5, 5), -pack_code(2.5, 5));
    assert_int_equal(pack_code(INFINITY, 5), pack_code(1e300, 5));
}

TEST(integers_are_zigzag_varints)
{
    struct buffer pack = {0};
    static const int64_t integers[] = {0, -1, 63, 64, -65, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        pack_integer(&pack, integers[i]);
    static const char expected[] = "\x00\x01\x7e\x80\x01\x81\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
    assert_int_equal(pack.size, sizeof expected - 1);
    assert_memory_equal(pack.data, expected, pack.size);
    free(pack.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbouring_values_have_neighbouring_codes_across_a_power_of_ten),
        cmocka_unit_test(what_is_no_ordinary_number_has_a_code_too),
        cmocka_unit_test(integers_are_zigzag_varints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
