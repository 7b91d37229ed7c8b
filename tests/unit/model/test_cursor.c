#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "replay/model/cursor.h"

static const uint16_t power = SLOT_DC_POWER;

/* The samples as "begin-end", in seconds, each after "gap N" or before "~N" for bridged time. */
static void expect_samples(struct sketch *sketch, const char *expected)
{
    struct buffer text = {0};
    struct cursor *cursor = cursor_open(sketch_job(sketch)->group.lanes[0], &power, 1, CURSOR_REAL);
    for (const struct sample *sample; (sample = cursor_next(cursor));) {
        if (sample->gap_ms)
            buffer_format(&text, " gap %g", (double)sample->gap_ms / 1000);
        buffer_format(&text, " %g-%g", (double)(sample->begin_ms - SKETCH_START_MS) / 1000,
                      (double)(sample->end_ms - SKETCH_START_MS) / 1000);
        if (sample->bridged_ms)
            buffer_format(&text, "~%g", (double)sample->bridged_ms / 1000);
    }
    assert_string_equal(text.data + 1, expected);
    free(text.data);
    cursor_close(cursor);
    sketch_close(sketch);
}

/* Loops at the seconds given, up to a negative one. The slot is `usual` in all but the last, which has
 * `last`. */
static void draw(struct sketch *sketch, bool with_application, const int *seconds, unsigned slot,
                 double usual, double last)
{
    sketch_open(sketch);
    struct lane *lane = sketch_lane(sketch, 0, 1, "n1");
    if (with_application)
        sketch_application(sketch, lane, 0, 5000);
    for (; *seconds >= 0; seconds++)
        sketch_loop(sketch, lane, *seconds, 100, slot, seconds[1] < 0 ? last : usual);
}

#define EXPECT(with_application, slot, usual, last, expected, ...)                          \
    do {                                                                                    \
        struct sketch sketch;                                                               \
        draw(&sketch, with_application, (const int[]){__VA_ARGS__, -1}, slot, usual, last); \
        expect_samples(&sketch, expected);                                                  \
    } while (0)

TEST(a_sample_covers_the_time_back_to_the_previous_one)
{
    EXPECT(true, SLOT_CPI, 1, 2, "0-31 31-42 42-52 52-52", 31, 42, 52, 52);
}

TEST(a_lane_without_an_application_starts_one_usual_distance_early)
{
    EXPECT(false, SLOT_CPI, 1, 1, "80-100 100-120 120-140", 100, 120, 140);
    EXPECT(false, SLOT_WINDOW, 0, 30, "70-100", 100);
    EXPECT(false, SLOT_CPI, 1, 1, "90-100", 100);
}

TEST(a_distance_is_a_gap_only_past_three_usual_ones_and_90_seconds)
{
    EXPECT(true, SLOT_CPI, 1, 1, "0-10 10-20 20-30 30-120~80", 10, 20, 30, 120);
    EXPECT(true, SLOT_CPI, 1, 1, "0-10 10-20 20-30 gap 81 111-121", 10, 20, 30, 121);
    EXPECT(true, SLOT_CPI, 1, 1, "0-60 60-120 120-300~120", 60, 120, 300);
    EXPECT(true, SLOT_CPI, 1, 1, "0-60 60-120 gap 121 241-301", 60, 120, 301);
}

TEST(early_gaps_are_judged_by_the_distances_that_follow)
{
    EXPECT(true, SLOT_CPI, 1, 1, "gap 490 490-500 500-510 510-520", 500, 510, 520);
    EXPECT(true, SLOT_CPI, 1, 1, "0-10 gap 480 490-500 500-510 510-520", 10, 500, 510, 520);
    EXPECT(true, SLOT_CPI, 1, 1, "0-600 600-1200 1200-1800", 600, 1200, 1800);
}

TEST(a_long_window_or_cycle_count_shows_that_there_was_no_gap)
{
    EXPECT(true, SLOT_WINDOW, 10, 299, "0-10 10-20 20-320", 10, 20, 320);
    EXPECT(true, SLOT_WINDOW, 10, 10, "0-10 10-20 gap 290 310-320", 10, 20, 320);
    EXPECT(true, SLOT_CYCLES, 1e10, 3e11, "0-10 10-20 20-320", 10, 20, 320);
    EXPECT(true, SLOT_CYCLES, 1e10, 1e10, "0-10 10-20 gap 290 310-320", 10, 20, 320);
    EXPECT(true, SLOT_CYCLES, 1e10, 2e10, "0-10 10-20 20-40", 10, 20, 40);
}

TEST(a_window_cuts_samples_and_gaps)
{
    struct sketch sketch;
    draw(&sketch, true, (const int[]){10, 20, 30, 330, 340, 350, -1}, SLOT_CPI, 1, 1);
    sketch.selection.from = (struct moment){MOMENT_RELATIVE, .ms = 100000};
    sketch.selection.to = (struct moment){MOMENT_RELATIVE, .ms = 335000};
    expect_samples(&sketch, "gap 220 320-330 330-335");
}

TEST(any_window_gives_what_the_whole_lane_has_there)
{
    uint64_t seed = unit_seed();
    struct sketch sketch;
    sketch_open(&sketch);
    struct lane *lane = sketch_lane(&sketch, 0, 1, "n1");
    double second = 0;
    for (size_t i = 0; i < 3000; i++) {
        second += (double)(unit_random(&seed) % 5 ? 5 + unit_random(&seed) % 60 : unit_random(&seed) % 400);
        sketch_loop(&sketch, lane, second + 1000, (double)i, SLOT_CYCLES,
                    (double)(unit_random(&seed) % 1000));
        if (i % 40 == 0)
            dataset_flush(sketch.dataset);
    }
    assert_non_null(sketch_job(&sketch));
    for (size_t round = 0; round < unit_rounds(200); round++) {
        int64_t from_ms = lane->start_ms + (int64_t)(unit_random(&seed) % (uint64_t)second) * 1000;
        int64_t to_ms = from_ms + 500 + (int64_t)(unit_random(&seed) % 5000) * 1000;
        struct cursor *whole = cursor_open(lane, &power, 1, CURSOR_REAL);
        struct cursor *part = cursor_open_window(lane, &power, 1, CURSOR_EXACT, from_ms, to_ms);
        for (const struct sample *expected; (expected = cursor_next(whole));) {
            int64_t begin_ms = MAX_OF(expected->begin_ms, from_ms);
            int64_t end_ms = MIN_OF(expected->end_ms, to_ms);
            if (begin_ms > end_ms || (begin_ms == end_ms && expected->length_ms > 0))
                continue;
            const struct sample *sample = cursor_next(part);
            assert_true(sample && sample->begin_ms == begin_ms && sample->end_ms == end_ms &&
                        sample->values->real == expected->values->real);
        }
        assert_null(cursor_next(part));
        cursor_close(whole);
        cursor_close(part);
    }
    sketch_close(&sketch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_covers_the_time_back_to_the_previous_one),
        cmocka_unit_test(a_lane_without_an_application_starts_one_usual_distance_early),
        cmocka_unit_test(a_distance_is_a_gap_only_past_three_usual_ones_and_90_seconds),
        cmocka_unit_test(early_gaps_are_judged_by_the_distances_that_follow),
        cmocka_unit_test(a_long_window_or_cycle_count_shows_that_there_was_no_gap),
        cmocka_unit_test(a_window_cuts_samples_and_gaps),
        cmocka_unit_test(any_window_gives_what_the_whole_lane_has_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
