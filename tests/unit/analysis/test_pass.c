#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "replay/analysis/pass/pass.h"

#include <math.h>
#include <stdio.h>

enum { NODES = 20, LOOPS = 150 };

/* What a consumer saw of a chunk, or of the job. */
struct seen {
    size_t nodes, last_node, lanes, rows, impossible;
    double energy_j, recorded_w;
    bool has_cpi;
};

static void begin_node(void *context, void *part, size_t node_index)
{
    (void)context;
    ((struct seen *)part)->nodes++;
    ((struct seen *)part)->last_node = node_index;
}

static void *begin_lane(void *context, void *part, struct lane *const *lane, struct slotset *wanted)
{
    (void)context;
    slotset_add(wanted, SLOT_DC_POWER);
    return (*lane)->key.step == 0 ? part : NULL;
}

static void add_block(void *state, const struct lane_block *block)
{
    struct seen *seen = state;
    seen->rows += block->samples.rows;
    seen->impossible += (size_t)__builtin_popcountll(block->impossible_rows);
    seen->has_cpi |= block->values[SLOT_CPI] != NULL;
    for (size_t row = 0; row < block->samples.rows; row++) {
        double seconds = (double)(block->samples.end_ms[row] - block->samples.begin_ms[row]) / 1000;
        seen->energy_j += fmax(0, block->values[SLOT_DC_POWER][row]) * seconds;
        seen->recorded_w = fmax(seen->recorded_w, block->recorded[SLOT_DC_POWER][row]);
    }
}

static void end_lane(void *state)
{
    ((struct seen *)state)->lanes++;
}

static void finish(void *context, void *parts, size_t count)
{
    struct seen *all = context;
    for (const struct seen *part = parts; count-- > 0; part++) {
        all->nodes += part->nodes;
        assert_int_equal(part->last_node + 1, all->nodes);
        all->lanes += part->lanes;
        all->rows += part->rows;
        all->impossible += part->impossible;
        all->energy_j += part->energy_j;
        all->recorded_w = fmax(all->recorded_w, part->recorded_w);
        all->has_cpi |= part->has_cpi;
    }
}

/* Step 0 draws 100 W on each node for 1500 s, but one sample says 4 MW. The consumer skips step 1. */
static struct seen run(unsigned threads, int from_second, int to_second)
{
    struct sketch sketch;
    sketch_open(&sketch);
    for (int node = 0; node < NODES; node++) {
        char name[16];
        snprintf(name, sizeof name, "n%d", node);
        sketch_loop(&sketch, sketch_lane(&sketch, 1, 2, name), 1600, 100, SLOT_CPI, 1);
        struct lane *lane = sketch_lane(&sketch, 0, 1, name);
        sketch_application(&sketch, lane, 0, 10 * LOOPS);
        for (int loop = 1; loop <= LOOPS; loop++)
            sketch_loop(&sketch, lane, 10 * loop, node == 3 && loop == 70 ? 4e6 : 100, SLOT_CPI, 1);
    }
    struct thresholds thresholds = sketch_thresholds();
    struct pass pass = pass_of_job(sketch_job(&sketch), (struct pass_settings){&thresholds, threads, NULL});
    pass.from_ms = SKETCH_START_MS + from_second * INT64_C(1000);
    pass.to_ms = SKETCH_START_MS + to_second * INT64_C(1000);
    struct seen seen = {0};
    *ARRAY_PUSH(&pass.consumers) =
        (struct consumer){&seen, sizeof seen, begin_node, begin_lane, add_block, end_lane, .finish = finish};
    pass_run(&pass);
    sketch_close(&sketch);
    return seen;
}

TEST(a_consumer_sees_each_sample_of_its_lanes_once_and_cleaned_for_any_threads)
{
    for (unsigned threads = 1; threads <= 5; threads += 4) {
        struct seen seen = run(threads, 0, 2000);
        assert_int_equal(seen.nodes, 20);
        assert_int_equal(seen.lanes, 20);
        assert_int_equal(seen.rows, 3000);
        assert_int_equal(seen.impossible, 1);
        assert_true(seen.energy_j == 20 * 150000 - 1000);
        assert_true(seen.recorded_w == 4e6);
        assert_false(seen.has_cpi);
    }
}

TEST(a_window_cuts_the_samples_at_its_ends)
{
    struct seen seen = run(2, 15, 42);
    assert_int_equal(seen.rows, 20 * 4);
    assert_true(seen.energy_j == 20 * 27 * 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_consumer_sees_each_sample_of_its_lanes_once_and_cleaned_for_any_threads),
        cmocka_unit_test(a_window_cuts_the_samples_at_its_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
