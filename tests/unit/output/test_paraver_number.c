#include "replay/output/paraver/paraver_number.h"
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check_digits(int64_t number)
{
    char expected[PARAVER_NUMBER_BYTES];
    char written[PARAVER_NUMBER_BYTES];
    snprintf(expected, sizeof expected, "%" PRId64, number);
    *paraver_put_integer(written, number) = '\0';
    assert_string_equal(written, expected);
}

TEST(digits_are_those_of_printf)
{
    for (int64_t fours = 0; fours < 10000; fours++)
        check_digits(fours * 10000 + 9999 - fours);
    for (uint64_t power = 1; power <= INT64_MAX; power *= 10)
        for (int64_t near = -1; near <= 1; near++)
            check_digits((int64_t)power + near);
    check_digits(INT64_MAX);
    check_digits(INT64_MIN);
    uint64_t seed = unit_seed();
    for (size_t round = unit_rounds(50000); round > 0; round--)
        check_digits((int64_t)(unit_random(&seed) >> round % 64));
}

static void check_scaling(double value)
{
    char text[64];
    size_t size = (size_t)snprintf(text, sizeof text, "%f", value);
    memmove(text + size - 7, text + size - 6, 7);
    int64_t scaled = 0;
    assert_true(paraver_scale_real(value, &scaled));
    assert_int_equal(scaled, strtoll(text, NULL, 10));
}

TEST(scaling_gives_the_digits_that_ear_prints)
{
    uint64_t seed = unit_seed();
    for (size_t round = unit_rounds(30000); round > 0; round--) {
        double value = ldexp((double)(unit_random(&seed) >> 11), -10 - (int)(round % 64));
        check_scaling(round % 2 ? value : -value);
        check_scaling((float)value);
    }
}

TEST(ties_and_near_ties_round_as_printf_does)
{
    uint64_t seed = unit_seed();
    for (size_t round = unit_rounds(20000); round > 0; round--) {
        double whole = (double)(unit_random(&seed) >> (22 + round % 42));
        check_scaling(whole + (double)(round % 128) / 128);
        check_scaling((whole + 0.5) / 1e6);
    }
}

TEST(what_does_not_fit_is_refused)
{
    const double values[] = {NAN, INFINITY, -INFINITY, 9223372036854.777, -9223372036854.777, 1e13, 1e300};
    int64_t scaled;
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        assert_false(paraver_scale_real(values[i], &scaled));
    check_scaling(9223372036854.775);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digits_are_those_of_printf),
        cmocka_unit_test(scaling_gives_the_digits_that_ear_prints),
        cmocka_unit_test(ties_and_near_ties_round_as_printf_does),
        cmocka_unit_test(what_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
