#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "replay/model/cursor.h"
#include "replay/model/event_cursor.h"

TEST(shuffled_and_doubled_records_come_out_in_order_and_once)
{
    enum { COUNT = 5003 };
    uint64_t seed = unit_seed();
    struct sketch sketch;
    sketch_open(&sketch);
    struct lane *lane = sketch_lane(&sketch, 0, 1, "n1");
    for (size_t i = 0; i < 2 * COUNT; i++) {
        size_t number = i * 1237 % COUNT;
        sketch_loop(&sketch, lane, (double)number * 10, (double)number, SLOT_CPI, 1);
        if (unit_random(&seed) % 300 == 0)
            dataset_flush(sketch.dataset);
    }
    assert_int_equal(sketch_job(&sketch)->group.loop_count, COUNT);
    struct cursor *cursor = cursor_open(lane, &(uint16_t){SLOT_DC_POWER}, 1, CURSOR_REAL);
    for (size_t i = 0; i < COUNT; i++)
        assert_true(cursor_next(cursor)->values->real == (double)i);
    assert_null(cursor_next(cursor));
    cursor_close(cursor);
    sketch_close(&sketch);
}

TEST(lanes_stand_by_step_and_then_by_node_in_natural_order)
{
    struct sketch sketch;
    sketch_open(&sketch);
    sketch_application(&sketch, sketch_lane(&sketch, STEP_BATCH, 1, "n2"), 0, 100);
    sketch_application(&sketch, sketch_lane(&sketch, 1, 1, "n10"), 20, 30);
    sketch_application(&sketch, sketch_lane(&sketch, 1, 1, "n2"), 10, 40);
    const struct job *job = sketch_job(&sketch);
    assert_true(job->step_count == 2 && job->steps[0].id == 1 && job->steps[1].id == STEP_BATCH);
    assert_true(job->group.node_count == 2 && job->steps[1].group.node_count == 1);
    assert_string_equal(job->nodes[1], "n10");
    assert_int_equal(job->group.lanes[1]->node_index, 1);
    assert_int_equal(job->steps[0].group.to_ms - job->steps[0].group.from_ms, 30000);
    sketch_close(&sketch);
}

TEST(a_child_without_an_application_is_not_unfinished_but_its_killed_parent_is)
{
    struct sketch sketch;
    sketch_open(&sketch);
    struct lane *child = sketch_lane(&sketch, 0, 2, "n1");
    sketch_application(&sketch, sketch_lane(&sketch, 0, 1, "n1"), 0, 100);
    sketch_loop(&sketch, child, 50, 1, SLOT_CPI, 1);
    struct lane *parent = sketch_lane(&sketch, 0, 1, "n2");
    sketch_application(&sketch, sketch_lane(&sketch, 0, 2, "n2"), 1, 3);
    sketch_loop(&sketch, parent, 50, 1, SLOT_CPI, 1);
    assert_true(sketch_job(&sketch)->group.unfinished);
    assert_false(child->unfinished);
    assert_true(parent->unfinished);
    sketch_close(&sketch);
}

TEST(an_end_time_of_zero_means_unfinished_and_not_1970)
{
    struct sketch sketch;
    sketch_open(&sketch);
    struct lane *lane = sketch_lane(&sketch, 0, 1, "n1");
    sketch_application(&sketch, lane, 0, -(int)(SKETCH_START_MS / 1000));
    sketch_loop(&sketch, lane, 25, 1, SLOT_CPI, 1);
    const struct job *job = sketch_job(&sketch);
    assert_true(job->group.unfinished && job->group.to_ms - job->group.from_ms == 25000);
    sketch_close(&sketch);
}

TEST(a_lane_comes_from_its_most_trusted_origin_only)
{
    struct sketch sketch;
    sketch_open(&sketch);
    struct lane *lane;
    assert_true(dataset_lane(sketch.dataset, &(struct lane_key){7, 1, 0, "n1"}, ORIGIN_TIMELINE, &lane,
                             &sketch.error));
    sketch_loop(&sketch, lane, 10, 1, SLOT_CPI, 1);
    assert_null(sketch_lane(&sketch, 0, 1, "n1"));
    assert_non_null(sketch_lane(&sketch, 0, 1, "n2"));
    sketch_close(&sketch);
}

TEST(events_without_an_application_join_their_node_and_summaries_come_last)
{
    struct sketch sketch;
    sketch_open(&sketch);
    sketch_application(&sketch, sketch_lane(&sketch, 0, 5, "n1"), 0, 100);
    const struct event events[] = {
        {0, 0, 21, 900}, {SKETCH_START_MS + 50000, 0, 5, 2}, {SKETCH_START_MS - 5, 0, 4, -1}};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        struct record record;
        event_to_record(&events[i], &record);
        dataset_add(sketch.dataset, sketch_lane(&sketch, 0, 0, "n1"), RECORD_EVENT, &record, 0);
    }
    const struct job *job = sketch_job(&sketch);
    assert_int_equal(job->group.lane_count, 1);
    struct event_cursor cursor;
    event_cursor_open(&cursor, job->group.lanes[0], job->group.from_ms, job->group.to_ms);
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        const struct event *event = event_cursor_next(&cursor);
        assert_int_equal(event->value, events[2 - i].value);
        assert_int_equal(event->at_ms, SKETCH_START_MS + i * 50000);
    }
    assert_null(event_cursor_next(&cursor));
    event_cursor_close(&cursor);
    sketch_close(&sketch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shuffled_and_doubled_records_come_out_in_order_and_once),
        cmocka_unit_test(lanes_stand_by_step_and_then_by_node_in_natural_order),
        cmocka_unit_test(a_child_without_an_application_is_not_unfinished_but_its_killed_parent_is),
        cmocka_unit_test(an_end_time_of_zero_means_unfinished_and_not_1970),
        cmocka_unit_test(a_lane_comes_from_its_most_trusted_origin_only),
        cmocka_unit_test(events_without_an_application_join_their_node_and_summaries_come_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
