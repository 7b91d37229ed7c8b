#include "tests/unit/unit.h"

#include "replay/base/moment.h"

#include <stdlib.h>
#include <time.h>

TEST(times_since_the_start_and_dates_are_read)
{
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {
        {"90", 90000},
        {"0", 0},
        {"15m", 900000},
        {"15min", 900000},
        {"1h30m", 5400000},
        {"1.5H", 5400000},
        {"250ms", 250},
        {"15:00", 900000},
        {"1:30:00", 5400000},
        {"2-00:00:01", 172801000},
        {"1-12", 129600000},
        {"1767225600", 1767225600000},
        {"2026-01-01T00:00:00Z", 1767225600000},
        {"2026-01-01 00:00:00 UTC", 1767225600000},
        {"2026-01-01", 1767222000000},
        {"2026-01-01 01:00", 1767225600000},
        {"2026-01-01T02:00:00.5+02:00", 1767225600500},
    };
    setenv("TZ", "CET-1", 1);
    tzset();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct moment moment;
        struct error error;
        assert_true(moment_parse(cases[i].text, &moment, &error));
        assert_int_equal(moment.ms, cases[i].ms);
        assert_int_equal(moment.kind, cases[i].ms > 1000000000000 ? MOMENT_ABSOLUTE : MOMENT_RELATIVE);
    }
}

TEST(what_is_no_time_is_refused)
{
    static const char *const cases[] = {"",
                                        "-5",
                                        "inf",
                                        "1e3",
                                        "5x",
                                        "1h30",
                                        "1:75",
                                        "1:2:3:4",
                                        "2026-02-30",
                                        "2026-01-01T25:00",
                                        "2026-01-01x",
                                        "99999999999999d",
                                        "0x10"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct moment moment;
        struct error error;
        if (moment_parse(cases[i], &moment, &error))
            fail_msg("'%s' was accepted", cases[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_since_the_start_and_dates_are_read),
        cmocka_unit_test(what_is_no_time_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
