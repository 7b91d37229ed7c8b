#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "replay/analysis/ledger/ledger.h"
#include "replay/analysis/pass/node_cursor.h"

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

/* The spans as "from-to:watts", with a star where the ledger divided the node. Closes the sketch. */
static struct implausible expect_spans(struct sketch *sketch, const char *expected, double energy_j)
{
    const struct job *job = sketch_job(sketch);
    struct thresholds thresholds = sketch_thresholds();
    struct ledger *ledger = ledger_open(&(struct ledger_request){
        .job = job, .thresholds = &thresholds, .from_ms = INT64_MIN, .to_ms = INT64_MAX});
    struct lane_feed feed = {
        .thresholds = &thresholds, .from_ms = INT64_MIN, .to_ms = INT64_MAX, .stage = ledger_stage(ledger)};
    struct slotset slots = {{0}};
    slotset_add(&slots, SLOT_DC_POWER);
    struct node_cursor *cursor = node_cursor_open(&feed, job->group.lanes, job->group.lane_count, &slots);
    const struct span_block *spans = node_cursor_spans(cursor);
    struct buffer text = {0};
    double sum_j = 0;
    while (node_cursor_next(cursor)) {
        for (size_t row = 0; row < spans->rows; row++) {
            buffer_format(&text, "%d-%d:%g%s ", (int)(spans->begin_ms[row] - SKETCH_START_MS) / 1000,
                          (int)(spans->end_ms[row] - SKETCH_START_MS) / 1000,
                          spans->values[SLOT_DC_POWER][row], spans->divided >> row & 1 ? "*" : "");
            sum_j += known(spans->values[SLOT_DC_POWER][row]) * spans->seconds[row];
        }
    }
    if (expected)
        assert_string_equal(text.data, expected);
    assert_true(fabs(sum_j - energy_j) < 1e-6);
    free(text.data);
    struct implausible implausible = node_cursor_close(cursor);
    ledger_close(ledger);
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
    add_run(&sketch, 2, 10, 30, 250, 100);
    expect_spans(&sketch, "0-10:300 10-20:450* 20-30:250 ", 3000 + 4500 + 2500);
}

TEST(lanes_longer_than_a_block_lose_no_row_in_a_merge)
{
    struct sketch sketch;
    sketch_open(&sketch);
    add_run(&sketch, 1, 0, 2000, 300, 0);
    add_run(&sketch, 2, 505, 3505, 100, 0);
    expect_spans(&sketch, NULL, 2000 * 300 + 3000 * 100);
}

TEST(only_granted_gpus_are_there_and_by_the_nodes_numbers)
{
    struct sketch sketch;
    sketch_open(&sketch);
    struct lane *lane = sketch_lane(&sketch, 0, 1, "a");
    sketch_loop(&sketch, lane, 10, 500, SLOT_GPU_POWER, 100);
    sketch_loop(&sketch, lane, 20, 500, SLOT_GPU_POWER + 1, 200);
    const struct job *job = sketch_job(&sketch);
    lane->gpus = (struct lane_gpus){.seen = 3, .granted = 2, .devices = {4, 5}, .grant_known = true};
    struct lane_feed feed = {.from_ms = INT64_MIN, .to_ms = INT64_MAX};
    struct slotset slots = {{0}};
    slotset_add_metric(&slots, catalogue_at(SLOT_GPU_POWER));
    struct node_cursor *cursor = node_cursor_open(&feed, job->group.lanes, 1, &slots);
    const struct span_block *spans = node_cursor_spans(cursor);
    assert_true(node_cursor_next(cursor));
    assert_int_equal(spans->gpus, 1 << 5);
    assert_true(spans->values[SLOT_GPU_POWER + 5][1] == 200);
    assert_true(isnan(spans->values[SLOT_GPU_POWER][0]) && isnan(spans->values[SLOT_GPU_POWER + 4][0]));
    node_cursor_close(cursor);
    sketch_close(&sketch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_granted_gpus_are_there_and_by_the_nodes_numbers),
        cmocka_unit_test(an_impossible_value_is_absent_and_counted),
        cmocka_unit_test(overlapping_applications_add_up_but_their_gpu_counts_once),
        cmocka_unit_test(lanes_longer_than_a_block_lose_no_row_in_a_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
