#include "tests/unit/unit.h"

#include "replay/base/text.h"
#include "replay/model/storage/scan.h"
#include "replay/model/storage/series.h"

enum { NO_WRITER = 0, NO_CPI = -1 };

static struct series_builder builder;
static struct series series;

static int set_up(void **state)
{
    (void)state;
    builder = (struct series_builder){.store = store_create()};
    builder.encoder = block_encoder_create(store_extras(builder.store));
    return builder.encoder ? 0 : -1;
}

static int tear_down(void **state)
{
    (void)state;
    series_destroy(&series);
    block_encoder_destroy(builder.encoder);
    store_destroy(builder.store);
    return 0;
}

static void add_to(struct series *to, int64_t time_ms, double power_w, double cpi, uint64_t writer)
{
    struct record record;
    record_clear(&record);
    record.time_ms = time_ms;
    record_set(&record, SLOT_DC_POWER, (union value){.real = power_w});
    if (cpi != NO_CPI)
        record_set(&record, SLOT_CPI, (union value){.real = cpi});
    series_add(to, &builder, &record, writer);
}

static void add(int64_t time_ms, double power_w, uint64_t writer)
{
    add_to(&series, time_ms, power_w, NO_CPI, writer);
}

/* Sorts the series and compares its records, written as "time:power" or "time:power/cpi". */
static void expect_records(const char *expected)
{
    static const uint16_t slots[] = {SLOT_DC_POWER, SLOT_CPI};
    series_sort(&series, &builder);
    struct buffer text = {0};
    buffer_put(&text, "");
    uint64_t count = 0;
    struct scan scan;
    scan_open(&scan, builder.store, series.blocks.items, series.blocks.count, slots, COUNT_OF(slots), true);
    while (scan_next(&scan)) {
        buffer_format(&text, "%s%d:%g", count++ > 0 ? " " : "", (int)scan.time_ms, scan.values[0].real);
        if (scan.present[1])
            buffer_format(&text, "/%g", scan.values[1].real);
    }
    scan_close(&scan);
    assert_string_equal(text.data, expected);
    assert_int_equal(series.count, count);
    assert_int_equal(builder.waiting_bytes, 0);
    free(text.data);
}

TEST(an_empty_series_has_no_records)
{
    expect_records("");
}

TEST(records_are_sorted_by_time_and_keep_their_order_within_an_instant)
{
    add(30, 300, NO_WRITER);
    add(10, 150, NO_WRITER);
    add(20, 200, NO_WRITER);
    add(10, 100, NO_WRITER);
    expect_records("10:150 10:100 20:200 30:300");
    assert_int_equal(builder.repeats, 0);
}

TEST(overlapping_blocks_are_merged_and_a_repeat_counts_once)
{
    add(10, 100, NO_WRITER);
    add(30, 300, NO_WRITER);
    series_flush(&series, &builder);
    add(20, 200, NO_WRITER);
    add(30, 300, NO_WRITER);
    add(40, 400, NO_WRITER);
    expect_records("10:100 20:200 30:300 40:400");
    assert_int_equal(builder.repeats, 1);
}

TEST(equal_records_both_stay_only_if_one_writer_wrote_them)
{
    add(10, 100, 7);
    add(10, 100, 7);
    add(20, 200, 7);
    add(20, 200, 8);
    expect_records("10:100 10:100 20:200");
    assert_int_equal(builder.repeats, 1);
}

TEST(a_repeat_with_more_columns_replaces_the_record_in_either_order)
{
    add(10, 100, NO_WRITER);
    add_to(&series, 10, 100, 0.5, NO_WRITER);
    add_to(&series, 20, 200, 0.75, NO_WRITER);
    add(20, 200, NO_WRITER);
    add(30, 300, NO_WRITER);
    add_to(&series, 30, 301, 2, NO_WRITER);
    expect_records("10:100/0.5 20:200/0.75 30:300 30:301/2");
    assert_int_equal(builder.repeats, 2);
}

TEST(a_column_of_zeros_is_present_but_not_nonzero)
{
    add_to(&series, 10, 100, 0, NO_WRITER);
    expect_records("10:100/0");
    assert_true(slotset_has(&series.present, SLOT_CPI));
    assert_false(slotset_has(&series.nonzero, SLOT_CPI));
    assert_true(slotset_has(&series.nonzero, SLOT_DC_POWER));
    assert_false(slotset_has(&series.present, SLOT_CYCLES));
}

TEST(small_blocks_are_joined)
{
    for (int64_t time_ms = 10; time_ms <= 30; time_ms += 10) {
        add(time_ms, 100, NO_WRITER);
        series_flush(&series, &builder);
    }
    assert_int_equal(series.blocks.count, 3);
    expect_records("10:100 20:100 30:100");
    assert_int_equal(series.blocks.count, 1);
}

TEST(many_blocks_of_records_that_came_backwards_end_in_order)
{
    enum { COUNT = 3 * ENCODER_MAX_ROWS + 5 };
    struct buffer expected = {0};
    for (int i = 1; i <= COUNT; i++) {
        add(COUNT + 1 - i, 2 * (COUNT + 1 - i), NO_WRITER);
        buffer_format(&expected, " %d:%d", i, 2 * i);
    }
    expect_records(expected.data + 1);
    free(expected.data);
}

TEST(release_drops_a_writers_records_only_if_their_count_is_that_of_the_sealed_block)
{
    add(10, 100, 7);
    add(20, 200, 7);
    add(15, 150, 8);
    add(30, 300, 7);
    const struct block_header sealed = {.label.writer = 7, .first_ms = 10, .last_ms = 20};
    assert_false(series_release(&series, &builder, &sealed, 3));
    assert_int_equal(series.count, 4);
    assert_true(series_release(&series, &builder, &sealed, 2));
    expect_records("15:150 30:300");
}

TEST(release_refuses_once_a_block_mixes_writers)
{
    add(10, 100, 7);
    add(20, 200, 8);
    expect_records("10:100 20:200");
    const struct block_header sealed = {.label.writer = 7, .first_ms = 10, .last_ms = 20};
    assert_false(series_release(&series, &builder, &sealed, 2));
    expect_records("10:100 20:200");
}

TEST(take_moves_records_and_columns_and_empties_the_other_series)
{
    struct series other = {0};
    add(20, 200, NO_WRITER);
    add_to(&other, 10, 100, 0.5, NO_WRITER);
    series_take(&series, &other, &builder);
    expect_records("10:100/0.5 20:200");
    assert_true(slotset_has(&series.nonzero, SLOT_CPI));
    assert_true(other.count == 0 && other.blocks.count == 0 && !other.waiting);
}

#define SERIES_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERIES_TEST(an_empty_series_has_no_records),
        SERIES_TEST(records_are_sorted_by_time_and_keep_their_order_within_an_instant),
        SERIES_TEST(overlapping_blocks_are_merged_and_a_repeat_counts_once),
        SERIES_TEST(equal_records_both_stay_only_if_one_writer_wrote_them),
        SERIES_TEST(a_repeat_with_more_columns_replaces_the_record_in_either_order),
        SERIES_TEST(a_column_of_zeros_is_present_but_not_nonzero),
        SERIES_TEST(small_blocks_are_joined),
        SERIES_TEST(many_blocks_of_records_that_came_backwards_end_in_order),
        SERIES_TEST(release_drops_a_writers_records_only_if_their_count_is_that_of_the_sealed_block),
        SERIES_TEST(release_refuses_once_a_block_mixes_writers),
        SERIES_TEST(take_moves_records_and_columns_and_empties_the_other_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
