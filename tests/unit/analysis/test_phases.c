#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "replay/analysis/bins/phases.h"
#include "replay/model/event_cursor.h"

static int64_t at(double second)
{
    return SKETCH_START_MS + (int64_t)(second * 1000);
}

/* A lane of 100 s whose samples go from 2 GHz to 1 GHz at 50 s. */
static struct lane *draw_lane(struct sketch *sketch, const char *node)
{
    struct lane *lane = sketch_lane(sketch, 0, 1, node);
    sketch_application(sketch, lane, 0, 100);
    for (int second = 10; second <= 100; second += 10)
        sketch_loop(sketch, lane, second, 100, SLOT_DEF_FREQ, second <= 50 ? 2e6 : 1e6);
    return lane;
}

static void add_event(struct sketch *sketch, struct lane *lane, double second, uint64_t type, int64_t value)
{
    struct record record;
    event_to_record(&(struct event){.time_ms = at(second), .type = type, .value = value}, &record);
    dataset_add(sketch->dataset, lane, RECORD_EVENT, &record, 0);
}

/* Phases as "from-to:phase", then changes as "count@first-last:min-max/track", in seconds and GHz. */
static void expect_phases(struct sketch *sketch, int from_second, const char *expected)
{
    struct grid_tracks tracks;
    struct phases phases;
    struct grid_window window = {at(from_second), at(100), (size_t)(100 - from_second) / 2};
    grid_tracks_open(&tracks, sketch_job(sketch));
    struct pass pass = pass_of_job(tracks.job, (struct pass_settings){.threads = 1});
    pass.from_ms = window.from_ms - 1;
    phases_add_to_pass(&pass, &phases, &tracks, window);
    pass_run(&pass);
    struct buffer text = {0};
    for (size_t i = 0; i < phases.phases.count; i++)
        buffer_format(&text, "%d-%d:%d ", (int)(phases.phases.items[i].from_ms - at(0)) / 1000,
                      (int)(phases.phases.items[i].to_ms - at(0)) / 1000, phases.phases.items[i].phase);
    for (const struct frequency_change *change = phases.changes; change < phases.changes + window.columns;
         change++)
        if (change->count > 0)
            buffer_format(&text, "%d@%d-%d:%g-%g/%zu ", (int)change->count,
                          (int)(change->first_ms - at(0)) / 1000, (int)(change->last_ms - at(0)) / 1000,
                          change->min_khz / 1e6, change->max_khz / 1e6, change->track);
    assert_string_equal(text.data, expected);
    free(text.data);
    phases_destroy(&phases);
    grid_tracks_close(&tracks);
}

TEST(the_phase_is_that_of_most_lanes_and_may_have_begun_before_the_window)
{
    static const char *const nodes[] = {"a", "b", "c"};
    struct sketch sketch;
    sketch_open(&sketch);
    for (int i = 0; i < 3; i++) {
        struct lane *lane = draw_lane(&sketch, nodes[i]);
        add_event(&sketch, lane, 4, EVENT_PHASE, PHASE_COMPUTE);
        add_event(&sketch, lane, 20 + 10 * i, EVENT_PHASE, PHASE_IO);
        add_event(&sketch, lane, 70, EVENT_PHASE, PHASE_MPI); /* shorter than a column */
        add_event(&sketch, lane, 71, EVENT_PHASE, PHASE_IO);
        add_event(&sketch, lane, 90, EVENT_PHASE, 99);
    }
    expect_phases(&sketch, 0, "4-30:1 30-90:3 3@50-50:1-1/0 ");
    expect_phases(&sketch, 60, "60-90:3 ");
    sketch_close(&sketch);
}

TEST(events_of_new_frequencies_take_the_place_of_what_the_samples_show)
{
    struct sketch sketch;
    sketch_open(&sketch);
    add_event(&sketch, draw_lane(&sketch, "a"), 43, EVENT_NEW_FREQUENCY, 1200000);
    add_event(&sketch, draw_lane(&sketch, "b"), 42, EVENT_NEW_FREQUENCY, 1500000);
    draw_lane(&sketch, "c");
    expect_phases(&sketch, 0, "2@42-43:1.2-1.5/1 1@50-50:1-1/2 ");
    expect_phases(&sketch, 50, "1@50-50:1-1/2 ");
    sketch_close(&sketch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_phase_is_that_of_most_lanes_and_may_have_begun_before_the_window),
        cmocka_unit_test(events_of_new_frequencies_take_the_place_of_what_the_samples_show),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
