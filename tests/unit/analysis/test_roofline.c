#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "replay/analysis/bins/roofline.h"

enum { SAMPLES = 5000, IDLE = 7, FASTEST = 1234, HUNGRIEST = 4321 };

/* Of every two samples, one is at 10 GFLOPS and one at 20. */
static void compute(struct sketch *sketch, size_t most_points, struct roofline *roofline)
{
    sketch_open(sketch);
    struct lane *lane = sketch_lane(sketch, 0, 1, "a");
    for (int i = 1; i <= SAMPLES; i++) {
        struct record record = {.time_ms = SKETCH_START_MS + i * INT64_C(10000)};
        record.values[SLOT_GFLOPS].real = i == IDLE ? 0 : i == FASTEST ? 900 : 10 + i % 2 * 10;
        record.values[SLOT_GBS].real = i == HUNGRIEST ? 800 : 5;
        slotset_add(&record.present, SLOT_GFLOPS);
        slotset_add(&record.present, SLOT_GBS);
        dataset_add(sketch->dataset, lane, RECORD_LOOP, &record, 0);
    }
    const struct job *job = sketch_job(sketch);
    struct grid_tracks tracks;
    grid_tracks_open(&tracks, job);
    struct pass pass = pass_of_job(job, (struct pass_settings){.threads = 1});
    roofline_add_to_pass(&pass, roofline, &tracks,
                         (struct grid_window){job->group.from_ms, job->group.to_ms, most_points});
    pass_run(&pass);
    grid_tracks_close(&tracks);
}

static size_t count_points(const struct roofline *roofline, double gflops, double gbs)
{
    size_t count = 0;
    for (size_t i = 0; i < roofline->points.count; i++)
        count += roofline->points.items[i].gflops == gflops && roofline->points.items[i].gbs == gbs;
    return count;
}

TEST(with_room_for_all_each_sample_that_computes_is_one_point)
{
    struct sketch sketch;
    struct roofline roofline;
    compute(&sketch, SAMPLES, &roofline);
    assert_int_equal(roofline.points.count, SAMPLES - 1);
    assert_int_equal(roofline.sample_count, SAMPLES - 1);
    roofline_destroy(&roofline);
    sketch_close(&sketch);
}

TEST(thinning_keeps_the_extremes_and_both_phases_of_a_regular_program)
{
    struct sketch sketch;
    struct roofline roofline;
    compute(&sketch, 200, &roofline);
    assert_in_range(count_points(&roofline, 10, 5), 40, 120);
    assert_in_range(count_points(&roofline, 20, 5), 40, 120);
    assert_int_equal(count_points(&roofline, 900, 5), 1);
    assert_int_equal(count_points(&roofline, 20, 800), 1);
    roofline_destroy(&roofline);
    sketch_close(&sketch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_room_for_all_each_sample_that_computes_is_one_point),
        cmocka_unit_test(thinning_keeps_the_extremes_and_both_phases_of_a_regular_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
