#include "replay/analysis/bins/resampler.h"
#include "tests/unit/unit.h"

#include <math.h>

enum { SPAN_MS = 3000, ORIGIN_MS = 1000 };

/* What random samples hold in each millisecond. */
struct truth {
    double power[SPAN_MS], count[SPAN_MS];
    bool covered[SPAN_MS];
};

/* Fills a block with samples from *at_ms on. Some follow a gap, and some lack the power. */
static void make_block(struct sample_block *block, double *power, double *count, struct truth *truth,
                       int64_t *at_ms, uint64_t *seed)
{
    block->rows = 1 + unit_random(seed) % SAMPLE_BLOCK_ROWS;
    for (size_t row = 0; row < block->rows; row++) {
        *at_ms += unit_random(seed) % 8 == 0 ? (int64_t)(unit_random(seed) % 20) : 0;
        int64_t length_ms = 1 + (int64_t)(unit_random(seed) % 12);
        if (*at_ms + length_ms > SPAN_MS) {
            block->rows = row;
            return;
        }
        power[row] = unit_random(seed) % 10 == 0 ? NAN : (double)(unit_random(seed) % 500);
        count[row] = (double)(unit_random(seed) % 1000);
        block->begin_ms[row] = ORIGIN_MS + *at_ms;
        block->length_ms[row] = length_ms;
        block->end_ms[row] = block->begin_ms[row] + length_ms;
        for (int64_t end_ms = *at_ms + length_ms; *at_ms < end_ms; ++*at_ms) {
            truth->covered[*at_ms] = true;
            truth->power[*at_ms] = power[row];
            truth->count[*at_ms] = count[row] / (double)length_ms;
        }
    }
}

/* Checks the intervals that are complete, and takes their time out of the truth. */
static void check_intervals(struct resampler *resampler, struct truth *truth, int64_t every_ms)
{
    for (const struct resampled *interval; (interval = resampler_next(resampler));) {
        int64_t start_ms = (interval->begin_ms - ORIGIN_MS) / every_ms * every_ms;
        struct resampled expected = {0};
        struct resampled_value sum = {0};
        for (int64_t ms = start_ms; ms < MIN_OF(start_ms + every_ms, (int64_t)SPAN_MS); ms++) {
            if (!truth->covered[ms])
                continue;
            truth->covered[ms] = false;
            expected.begin_ms = expected.covered_ms++ == 0 ? ORIGIN_MS + ms : expected.begin_ms;
            expected.end_ms = ORIGIN_MS + ms + 1;
            sum.integral_ms += isnan(truth->power[ms]) ? 0 : truth->power[ms];
            sum.present_ms += !isnan(truth->power[ms]);
            sum.total += truth->count[ms];
        }
        assert_int_equal(interval->begin_ms, expected.begin_ms);
        assert_int_equal(interval->end_ms, expected.end_ms);
        assert_int_equal(interval->covered_ms, expected.covered_ms);
        assert_true(interval->values[0].integral_ms == sum.integral_ms);
        assert_true(interval->values[0].present_ms == sum.present_ms);
        assert_true(fabs(interval->values[1].total - sum.total) < 1e-6);
    }
}

TEST(intervals_hold_what_their_milliseconds_hold)
{
    uint64_t seed = unit_seed();
    for (size_t round = 0; round < unit_rounds(200); round++) {
        int64_t every_ms = 1 + (int64_t)(unit_random(&seed) % (round % 2 ? 15 : 900));
        struct resampler *resampler =
            resampler_open((uint16_t[]){SLOT_DC_POWER, SLOT_CYCLES}, 2, ORIGIN_MS, every_ms);
        struct truth truth = {0};
        struct sample_block block;
        double power[SAMPLE_BLOCK_ROWS];
        double count[SAMPLE_BLOCK_ROWS];
        for (int64_t at_ms = 0; at_ms < SPAN_MS - 40;) {
            make_block(&block, power, count, &truth, &at_ms, &seed);
            resampler_feed(resampler, &block, (const double *[]){power, count});
            check_intervals(resampler, &truth, every_ms);
        }
        resampler_feed(resampler, NULL, NULL);
        check_intervals(resampler, &truth, every_ms);
        assert_null(memchr(truth.covered, true, sizeof truth.covered));
        resampler_close(resampler);
    }
}

TEST(a_second_sample_of_one_instant_adds_its_count_and_no_time)
{
    struct resampler *resampler = resampler_open((uint16_t[]){SLOT_CYCLES}, 1, 0, 10);
    struct sample_block block = {.rows = 2, .begin_ms = {0, 10}, .end_ms = {10, 10}, .length_ms = {10, 0}};
    resampler_feed(resampler, &block, (const double *[]){(double[]){5, 7}});
    assert_null(resampler_next(resampler));
    resampler_feed(resampler, NULL, NULL);
    const struct resampled *interval = resampler_next(resampler);
    assert_true(interval->covered_ms == 10 && interval->values->total == 12);
    assert_null(resampler_next(resampler));
    resampler_close(resampler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_hold_what_their_milliseconds_hold),
        cmocka_unit_test(a_second_sample_of_one_instant_adds_its_count_and_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
