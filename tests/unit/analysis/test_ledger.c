#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "replay/analysis/ledger/ledger.h"

#include <math.h>

static void add_entry(void *energy_j, const struct ledger_entry *entry)
{
    *(double *)energy_j += entry->power_w * (double)(entry->end_ms - entry->begin_ms) / 1000;
}

/* Samples of 300 W and then 100 W cover 1000 s. The record's 200 W over 1008 s leave 200 W for the rest. */
static double energy_from_980_s(int64_t held_ms)
{
    struct sketch sketch;
    sketch_open(&sketch);
    struct lane *lane = sketch_lane(&sketch, 0, 1, "n1");
    double start_s = (double)SKETCH_START_MS / 1000;
    struct record application = {0};
    record_set_number(&application, SLOT_EARL_START, start_s);
    record_set_number(&application, SLOT_EARL_END, start_s + 1008);
    record_set_number(&application, SLOT_DC_POWER, 200);
    dataset_add(sketch.dataset, lane, RECORD_APPLICATION, &application, 0);
    for (int second = 10; second <= 1000; second += 10)
        sketch_loop(&sketch, lane, second, second <= 500 ? 300 : 100, SLOT_CPI, 1);
    struct thresholds thresholds = sketch_thresholds();
    double energy_j = 0;
    ledger_close(ledger_open(&(struct ledger_request){.job = sketch_job(&sketch),
                                                      .thresholds = &thresholds,
                                                      .from_ms = SKETCH_START_MS + 980000,
                                                      .to_ms = TIME_MAX_MS,
                                                      .receive = add_entry,
                                                      .receiver = &energy_j,
                                                      .held_ms = held_ms}));
    sketch_close(&sketch);
    return energy_j;
}

TEST(the_last_samples_power_is_held_only_for_as_long_as_was_allowed)
{
    assert_int_equal(lround(energy_from_980_s(8000)), 28 * 100);
    assert_int_equal(lround(energy_from_980_s(7999)), 20 * 100 + 8 * 200);
    assert_int_equal(lround(energy_from_980_s(0)), 20 * 100 + 8 * 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_samples_power_is_held_only_for_as_long_as_was_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
