#include "replay/source/database/node_time.h"
#include "tests/unit/unit.h"

enum { SECONDS = 60, MOST_SPANS = 8 };

static void add(struct spans *spans, uint32_t step, const char *node, int64_t start_s, int64_t end_s)
{
    struct record record;
    record_clear(&record);
    record_set_number(&record, SLOT_JOB_START, (double)start_s);
    record_set_number(&record, SLOT_JOB_END, (double)end_s);
    record_set_number(&record, SLOT_EARL_END, INT32_MAX);
    spans_add_application(spans, &(struct lane_key){.step = step, .node = node}, &record);
}

/* The start of the latest span that covers the second from `second` on, or 0. */
static int64_t latest_start(const int64_t *starts, const int64_t *ends, size_t count, int64_t second)
{
    int64_t latest = 0;
    for (size_t i = 0; i < count; i++)
        if (starts[i] <= second && second < ends[i])
            latest = MAX_OF(latest, starts[i]);
    return latest;
}

TEST(each_second_goes_once_to_the_span_that_started_last)
{
    uint64_t seed = unit_seed();
    for (size_t round = unit_rounds(500); round > 0; round--) {
        struct spans spans = {0};
        int64_t starts[MOST_SPANS];
        int64_t ends[MOST_SPANS];
        size_t count = unit_random(&seed) % (MOST_SPANS + 1);
        for (size_t i = 0; i < count; i++) {
            starts[i] = 1 + (int64_t)(unit_random(&seed) % (SECONDS / 2));
            ends[i] = starts[i] + (int64_t)(unit_random(&seed) % (SECONDS / 2));
            add(&spans, (uint32_t)i, "n1", starts[i], ends[i]);
        }
        spans_share_out(&spans);
        int64_t owner_starts[SECONDS] = {0};
        for (size_t i = 0; i < spans.shares.count; i++) {
            const struct time_share *share = &spans.shares.items[i];
            assert_true(i == 0 || share[-1].end_s <= share->start_s);
            assert_true(share->end_s <= ends[share->span->key.step]);
            for (int64_t second = share->start_s; second < share->end_s; second++)
                owner_starts[second] = starts[share->span->key.step];
        }
        for (int64_t second = 0; second < SECONDS; second++)
            assert_int_equal(owner_starts[second], latest_start(starts, ends, count, second));
        spans_destroy(&spans);
    }
}

TEST(a_step_without_nodes_takes_those_on_which_it_was_sighted)
{
    struct spans spans = {0};
    add(&spans, 3, "", 10, 20);
    spans_add_timed_node(&spans, &(struct lane_key){.step = 3, .node = "n2"}, 1, 50);
    spans_add_node(&spans, &(struct lane_key){.step = 3, .node = "n1"});
    spans_add_node(&spans, &(struct lane_key){.step = 4, .node = "n3"});
    spans_share_out(&spans);
    assert_int_equal(spans.shares.count, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_string_equal(spans.shares.items[i].span->key.node, i == 0 ? "n1" : "n2");
        assert_int_equal(spans.shares.items[i].start_s, 10);
        assert_int_equal(spans.shares.items[i].end_s, 20);
    }
    spans_destroy(&spans);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_second_goes_once_to_the_span_that_started_last),
        cmocka_unit_test(a_step_without_nodes_takes_those_on_which_it_was_sighted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
