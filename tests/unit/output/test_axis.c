#include "tests/unit/unit.h"

#include "replay/base/text.h"
#include "replay/output/axis.h"

#include <math.h>

static void expect_ticks(struct axis axis, const char *expected)
{
    struct buffer text = {0};
    for (size_t tick = 0; tick < axis.count; tick++)
        buffer_format(&text, "%s ", axis_label(&axis, tick).text);
    buffer_put(&text, axis.unit.name.text);
    assert_string_equal(text.data, expected);
    free(text.data);
}

static void expect_values(double min, double max, const char *unit, const char *expected)
{
    expect_ticks(axis_of_values(min, max, 5, axis_choose_unit(fmax(-min, max), unit)), expected);
}

TEST(values_get_round_ticks_in_a_handy_unit)
{
    expect_values(937, 2290, "W", "1000 1500 2000 W");
    expect_values(2.1e6, 2.4e6, "kHz", "2.1 2.2 2.3 2.4 GHz");
    expect_values(0, 0.004, "GB/s", "0 1 2 3 4 MB/s");
    expect_values(-0.3, 0.3, "", "-0.2 0.0 0.2 ");
    expect_values(0, 4e11, "", "0 100 200 300 400 × 1e9");
}

TEST(times_get_the_steps_of_a_clock)
{
    expect_ticks(axis_of_time(0, 2000, 5), "0.0 0.5 1.0 1.5 2.0 s");
    expect_ticks(axis_of_time(0, 3600000, 5), "0 15 30 45 60 min");
    expect_ticks(axis_of_time(3600000, 86400000, 5), "6 12 18 24 h");
    expect_ticks(axis_of_time(0, INT64_C(400) * 86400000, 5), "0 100 200 300 400 d");
}

TEST(any_range_has_a_few_ticks_within_it)
{
    uint64_t seed = unit_seed();
    for (size_t round = 0; round < unit_rounds(2000); round++) {
        double size = pow(10, (double)(unit_random(&seed) % 700) / 10 - 35);
        double min = size * ((double)(unit_random(&seed) % 2000) / 1000 - 1);
        double max = min + size * (double)(1 + unit_random(&seed) % 1000) / 1000;
        size_t most = 3 + unit_random(&seed) % 9;
        struct axis axis = axis_of_values(min, max, most, axis_choose_unit(size, "W"));
        assert_in_range(axis.count, 2, most + 1);
        assert_true(axis_value(&axis, 0) >= min - 1e-5 * size);
        assert_true(axis_value(&axis, axis.count - 1) <= max + 1e-5 * size);
        assert_string_not_equal(axis_label(&axis, 0).text, axis_label(&axis, 1).text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_get_round_ticks_in_a_handy_unit),
        cmocka_unit_test(times_get_the_steps_of_a_clock),
        cmocka_unit_test(any_range_has_a_few_ticks_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
