#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "replay/analysis/ledger/energy.h"

/* An application whose loops come every 10 s, with the same DC and GPU power. */
static struct lane *add_run(struct sketch *sketch, uint64_t app, int start, int end, double power_w,
                            double gpu_w)
{
    struct lane *lane = sketch_lane(sketch, 0, app, "a");
    sketch_application(sketch, lane, start, end);
    for (int second = start + 10; second <= end; second += 10)
        sketch_loop(sketch, lane, second, power_w, SLOT_GPU_POWER, gpu_w);
    return lane;
}

/* The spans as "from-to:watts", with a star where applications share the node. Closes the sketch. */
static struct implausible expect_spans(struct sketch *sketch, const char *expected, double energy_j)
{
    const struct group *group = &sketch_job(sketch)->group;
    struct thresholds thresholds = sketch_thresholds();
    struct lane_feed feed = {.thresholds = &thresholds, .from_ms = INT64_MIN, .to_ms = INT64_MAX};
    struct slotset slots = energy_slots();
    struct node_cursor *cursor = node_cursor_open(&feed, group->lanes, group->lane_count, &slots, false);
    const struct span_block *spans = node_cursor_spans(cursor);
    struct buffer text = {0};
    while (node_cursor_next(cursor))
        for (size_t row = 0; row < spans->rows; row++)
            buffer_format(&text, "%d-%d:%g%s ", (int)(spans->items[row].begin_ms - SKETCH_START_MS) / 1000,
                          (int)(spans->items[row].end_ms - SKETCH_START_MS) / 1000,
                          spans->values[SLOT_DC_POWER][row], spans->items[row].shared ? "*" : "");
    if (expected)
        assert_string_equal(text.data, expected);
    assert_true(energy_of_lanes(group->lanes, group->lane_count, false, &thresholds).total_j == energy_j);
    free(text.data);
    struct implausible implausible = node_cursor_close(cursor);
    sketch_close(sketch);
    return implausible;
}

TEST(an_impossible_value_is_absent_and_counted)
{
    struct sketch sketch;
    sketch_open(&sketch);
    struct lane *lane = add_run(&sketch, 1, 0, 20, 300, 0);
    sketch_loop(&sketch, lane, 30, 4e6, SLOT_GPU_POWER, 0);
    struct implausible implausible = expect_spans(&sketch, "0-10:300 10-20:300 20-30:nan ", 6000);
    assert_int_equal(implausible.count, 1);
    assert_int_equal(implausible.slot, SLOT_DC_POWER);
    assert_int_equal(implausible.from_ms, SKETCH_START_MS + 20000);
    assert_true(implausible.value == 4e6);
}

/* Both include the GPU's 100 W: 200 + 150 + 100 = 450. */
TEST(overlapping_applications_add_up_but_their_gpu_counts_once)
{
    struct sketch sketch;
    sketch_open(&sketch);
    add_run(&sketch, 1, 0, 20, 300, 100);
    add_run(&sketch, 2, 15, 25, 250, 100);
    expect_spans(&sketch, "0-10:300 10-15:300 15-20:450* 20-25:250 ", 4500 + 2250 + 1250);
}

TEST(lanes_longer_than_a_block_lose_no_row_in_a_merge)
{
    struct sketch sketch;
    sketch_open(&sketch);
    add_run(&sketch, 1, 0, 2000, 300, 0);
    add_run(&sketch, 2, 505, 3505, 100, 0);
    expect_spans(&sketch, NULL, 2000 * 300 + 3000 * 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_impossible_value_is_absent_and_counted),
        cmocka_unit_test(overlapping_applications_add_up_but_their_gpu_counts_once),
        cmocka_unit_test(lanes_longer_than_a_block_lose_no_row_in_a_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
