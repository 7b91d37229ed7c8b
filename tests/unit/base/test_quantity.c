#include "tests/unit/unit.h"

#include "replay/base/quantity.h"

TEST(numbers_get_three_digits_and_a_prefix)
{
    assert_string_equal(quantity_si(238760, "J").text, "239 kJ");
    assert_string_equal(quantity_si(999.7, "W").text, "1.00 kW");
    assert_string_equal(quantity_si(2400000, "kHz").text, "2.40 GHz");
    assert_string_equal(quantity_si(16500, "GFLOPS").text, "16.5 TFLOPS");
    assert_string_equal(quantity_si(0.3612, "").text, "0.361");
    assert_string_equal(quantity_si(62, "°C").text, "62 °C");
    assert_string_equal(quantity_si(0, "W").text, "0 W");
}

TEST(durations_get_their_two_largest_units)
{
    assert_string_equal(quantity_duration(850).text, "850 ms");
    assert_string_equal(quantity_duration(59900).text, "1 min");
    assert_string_equal(quantity_duration(260000).text, "4 min 20 s");
    assert_string_equal(quantity_duration(3900000).text, "1 h 5 min");
    assert_string_equal(quantity_duration(183600000).text, "2 d 3 h");
}

TEST(exact_numbers_are_as_short_as_reading_back_allows)
{
    assert_string_equal(quantity_exact(0.1).text, "0.1");
    assert_string_equal(quantity_exact(0.1 + 0.2).text, "0.30000000000000004");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_get_three_digits_and_a_prefix),
        cmocka_unit_test(durations_get_their_two_largest_units),
        cmocka_unit_test(exact_numbers_are_as_short_as_reading_back_allows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
