#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "replay/analysis/bins/grid_fill.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NODES = 70, SECONDS = 120, GPUS = 3 };

/* What each row drew in each second: the node first, then its GPUs. NaN where it did not report. */
struct truth {
    size_t nodes;
    double values[MOST_NODES][1 + GPUS][SECONDS];
};

static void invent_node(struct sketch *sketch, struct truth *truth, size_t node, uint64_t *seed)
{
    char name[24];
    snprintf(name, sizeof name, "n%zu", node);
    struct lane *lane = sketch_lane(sketch, 0, 1, name);
    int second = node == 0 ? 0 : (int)(unit_random(seed) % 40);
    int end = node == 0 ? SECONDS : 80 + (int)(unit_random(seed) % 40);
    sketch_application(sketch, lane, second, end);
    for (int next; (next = second + 1 + (int)(unit_random(seed) % 12)) <= end; second = next) {
        struct record record = {.time_ms = SKETCH_START_MS + 1000 * (int64_t)next};
        for (unsigned part = 0; part <= GPUS; part++) {
            double value = 100 + (double)(unit_random(seed) % 1000) / 4;
            record_set_number(&record, part == 0 ? SLOT_DC_POWER : SLOT_GPU_POWER + part - 1, value);
            for (int at = second; at < next; at++)
                truth->values[node][part][at] = value;
        }
        dataset_add(sketch->dataset, lane, RECORD_LOOP, &record, 0);
    }
}

static void expect_cell(const struct truth *truth, const struct grid *grid, size_t first_row, size_t end_row,
                        size_t column, struct grid_cell cell)
{
    double width_s =
        (double)(grid->window.to_ms - grid->window.from_ms) / 1000 / (double)grid->window.columns;
    double from_s = (double)(grid->window.from_ms - SKETCH_START_MS) / 1000 + (double)column * width_s;
    double area = 0;
    double weight = 0;
    double min = NAN;
    double max = NAN;
    for (size_t row = first_row; row < end_row; row++) {
        const double *values = grid->measure.scope == SCOPE_GPU ? truth->values[row / GPUS][1 + row % GPUS]
                                                                : truth->values[row][0];
        for (int second = 0; second < SECONDS; second++) {
            double shared_s = fmin(second + 1, from_s + width_s) - fmax(second, from_s);
            if (shared_s < 1e-9 || isnan(values[second]))
                continue;
            area += shared_s * values[second];
            weight += shared_s;
            min = fmin(min, values[second]);
            max = fmax(max, values[second]);
        }
    }
    if (weight == 0) {
        assert_true(isnan(cell.value[AGGREGATE_MEAN]) && isnan(cell.value[AGGREGATE_MAX]));
        return;
    }
    assert_true(fabs(cell.value[AGGREGATE_MEAN] - area / weight) < 1e-3);
    assert_true(cell.value[AGGREGATE_MIN] == min && cell.value[AGGREGATE_MAX] == max);
}

static void expect_grid(const struct truth *truth, const struct grid *grid)
{
    assert_int_equal(grid->band_count, MIN_OF(grid->most_bands, grid->end_row - grid->first_row));
    assert_int_equal(grid_band_start(grid, grid->band_count), grid->end_row);
    for (size_t column = 0; column < grid->window.columns; column++) {
        expect_cell(truth, grid, grid->first_row, grid->end_row, column, grid->strip[column]);
        for (size_t band = 0; band < grid->band_count; band++)
            expect_cell(truth, grid, grid_band_start(grid, band), grid_band_start(grid, band + 1), column,
                        grid->cells[band * grid->window.columns + column]);
    }
}

static void check_random_zoom(const struct truth *truth, struct grid grids[2], uint64_t *seed)
{
    for (struct grid *grid = grids; grid < grids + 2; grid++) {
        grid->first_row = unit_random(seed) % 2 ? 0 : unit_random(seed) % grid->row_count;
        grid->end_row = grid->row_count - unit_random(seed) % (grid->row_count - grid->first_row + 1);
        grid->most_bands = 1 + unit_random(seed) % 50;
    }
    int64_t from_ms = SKETCH_START_MS - 5000 + (int64_t)(unit_random(seed) % 60000);
    struct grid_window window = {from_ms, from_ms + 1 + (int64_t)(unit_random(seed) % 130000),
                                 1 + unit_random(seed) % 40};
    grid_fill(grids, 2, window, (struct pass_settings){.threads = 1});
    expect_grid(truth, &grids[0]);
    expect_grid(truth, &grids[1]);

    struct grid_cell *alone = grids[1].cells;
    grids[1].cells = NULL;
    grid_fill(grids, 2, window, (struct pass_settings){.threads = 5});
    assert_memory_equal(alone, grids[1].cells, grids[1].band_count * window.columns * sizeof *alone);
    free(alone);
}

TEST(any_window_and_rows_equal_a_count_by_the_second_for_any_threads)
{
    static struct truth truth;
    uint64_t seed = unit_seed();
    for (size_t round = 0; round < unit_rounds(20); round++) {
        memset(&truth, 0xff, sizeof truth);
        truth.nodes = 1 + unit_random(&seed) % MOST_NODES;
        struct sketch sketch;
        sketch_open(&sketch);
        for (size_t node = 0; node < truth.nodes; node++)
            invent_node(&sketch, &truth, node, &seed);
        struct grid_tracks tracks;
        grid_tracks_open(&tracks, sketch_job(&sketch));
        struct grid grids[2];
        for (size_t i = 0; i < 2; i++) {
            struct measure measure = measure_of_metric(catalogue_at(i == 0 ? SLOT_DC_POWER : SLOT_GPU_POWER));
            grid_open(&grids[i], &tracks, &measure, 1);
        }
        assert_int_equal(grids[1].row_count, GPUS * truth.nodes);
        for (int zoom = 0; zoom < 5; zoom++)
            check_random_zoom(&truth, grids, &seed);
        grid_close(&grids[0]);
        grid_close(&grids[1]);
        grid_tracks_close(&tracks);
        sketch_close(&sketch);
    }
}

static struct lane *add_run(struct sketch *sketch, uint32_t step, uint64_t app, const char *node, int start,
                            int end)
{
    struct lane *lane = sketch_lane(sketch, step, app, node);
    sketch_application(sketch, lane, start, end);
    sketch_loop(sketch, lane, end, 100, SLOT_GPU_POWER + 1, strcmp(node, "cpu") == 0 ? 0 : 50);
    return lane;
}

TEST(steps_share_a_row_unless_they_overlap_and_a_node_without_gpus_has_no_gpu_row)
{
    struct sketch sketch;
    sketch_open(&sketch);
    add_run(&sketch, 0, 1, "cpu", 0, 50);
    add_run(&sketch, 0, 1, "n1", 0, 50);
    add_run(&sketch, 1, 2, "n1", 49, 80);
    const struct lane *batch = add_run(&sketch, STEP_BATCH, 3, "n1", 10, 80);
    struct grid_tracks tracks;
    grid_tracks_open(&tracks, sketch_job(&sketch));
    assert_int_equal(tracks.count, 3);

    struct grid grid;
    struct measure measure = measure_of_metric(catalogue_at(SLOT_GPU_POWER));
    grid_open(&grid, &tracks, &measure, 10);
    assert_int_equal(grid.row_count, 2);
    size_t first;
    size_t end;
    assert_false(grid_find_rows(&grid, batch, 0, &first, &end));
    assert_true(grid_find_rows(&grid, batch, 1, &first, &end));
    assert_int_equal(end, first + 1);
    char *label = grid_row_label(&grid, first);
    assert_string_equal(label, "n1 step batch GPU 1");
    free(label);
    grid_close(&grid);
    grid_tracks_close(&tracks);
    sketch_close(&sketch);
}

/* 100 W for 10 s, 200 W for the first 5 s of the next 10, then nothing. */
TEST(merged_cells_are_weighted_by_the_time_that_each_covers)
{
    struct sketch sketch;
    sketch_open(&sketch);
    struct lane *lane = add_run(&sketch, 0, 1, "a", 0, 10);
    sketch_loop(&sketch, lane, 15, 200, SLOT_CPI, 1);
    struct grid_tracks tracks;
    grid_tracks_open(&tracks, sketch_job(&sketch));
    struct grid grid;
    struct measure measure = measure_of_metric(catalogue_at(SLOT_DC_POWER));
    grid_open(&grid, &tracks, &measure, 1);
    grid.keeps_weights = true;
    grid_fill(&grid, 1, (struct grid_window){SKETCH_START_MS, SKETCH_START_MS + 30000, 3},
              (struct pass_settings){.threads = 1});
    struct grid_cell cell = grid_merge_cells(&grid, 0, 3);
    assert_true(fabs(cell.value[AGGREGATE_MEAN] - 2000.0 / 15) < 1e-3);
    assert_true(cell.value[AGGREGATE_MIN] == 100 && cell.value[AGGREGATE_MAX] == 200);
    assert_true(isnan(grid_merge_cells(&grid, 2, 1).value[AGGREGATE_MEAN]));
    grid_close(&grid);
    grid_tracks_close(&tracks);
    sketch_close(&sketch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_window_and_rows_equal_a_count_by_the_second_for_any_threads),
        cmocka_unit_test(steps_share_a_row_unless_they_overlap_and_a_node_without_gpus_has_no_gpu_row),
        cmocka_unit_test(merged_cells_are_weighted_by_the_time_that_each_covers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
