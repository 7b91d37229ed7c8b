#include "tests/unit/unit.h"

#include "replay/analysis/summary/statistics.h"

/* Three spans of 10, 30 and 5 s, of which the first holds half of its sample's counts. */
static struct statistics gather(unsigned slot, double first, double second, double third)
{
    const double values[SAMPLE_BLOCK_ROWS] = {first, second, third};
    struct span_block spans = {
        .rows = 3, .seconds = {10, 30, 5}, .count_shares = {0.5, 1, 1}, .records = {1, 1, 1}, .timed = 7};
    spans.values[slot] = values;
    slotset_add(&spans.present, slot);
    slotset_add(&spans.nonzero, slot);
    struct statistics_builder *builder = statistics_builder_open(&spans);
    statistics_builder_add(builder);
    return statistics_builder_close(builder);
}

static void expect(struct statistics statistics, struct metric_stats expected)
{
    const struct metric_stats *stats = statistics.items;
    assert_int_equal(statistics.count, 1);
    assert_true(stats->total == expected.total && stats->seconds == expected.seconds);
    assert_true(stats->min == expected.min && stats->max == expected.max);
    assert_int_equal(stats->count, expected.count);
    assert_int_equal(stats->zeros, expected.zeros);
    free(statistics.items);
}

TEST(a_rate_is_weighted_by_time_and_an_absent_value_covers_none)
{
    expect(gather(SLOT_DC_POWER, 100, 200, NAN),
           (struct metric_stats){.total = 7000, .min = 100, .max = 200, .seconds = 40, .count = 2});
}

TEST(a_count_is_shared_out_and_a_zero_is_a_value)
{
    expect(gather(SLOT_CYCLES, 100, 200, 0),
           (struct metric_stats){.total = 250, .min = 0, .max = 200, .seconds = 45, .count = 3, .zeros = 1});
}

TEST(nodes_merge_into_one_entry_for_a_metric)
{
    struct statistics first = gather(SLOT_DC_POWER, 100, 200, NAN);
    struct statistics second = gather(SLOT_DC_POWER, 50, NAN, 400);
    statistics_merge(&first, &second);
    expect(first, (struct metric_stats){.total = 9500, .min = 50, .max = 400, .seconds = 55, .count = 4});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_is_weighted_by_time_and_an_absent_value_covers_none),
        cmocka_unit_test(a_count_is_shared_out_and_a_zero_is_a_value),
        cmocka_unit_test(nodes_merge_into_one_entry_for_a_metric),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
