#include "tests/unit/sketch.h"

#include "tests/unit/unit.h"

void sketch_open(struct sketch *sketch)
{
    *sketch = (struct sketch){0};
    sketch->dataset = dataset_create(&sketch->selection, (struct interval_rule){3, 90000}, NULL);
}

void sketch_close(struct sketch *sketch)
{
    view_close(&sketch->view);
    dataset_destroy(sketch->dataset);
    selection_destroy(&sketch->selection);
}

struct lane *sketch_lane(struct sketch *sketch, uint32_t step, uint64_t app, const char *node)
{
    struct lane *lane;
    assert_true(dataset_lane(sketch->dataset, &(struct lane_key){7, app, step, node}, ORIGIN_CSV, &lane,
                             &sketch->error));
    return lane;
}

void sketch_loop(struct sketch *sketch, struct lane *lane, double second, double power_w, unsigned slot,
                 double value)
{
    struct record record = {.time_ms = SKETCH_START_MS + (int64_t)(second * 1000)};
    record_set_number(&record, slot, value);
    record_set_number(&record, SLOT_DC_POWER, power_w);
    dataset_add(sketch->dataset, lane, RECORD_LOOP, &record, 0);
}

void sketch_application(struct sketch *sketch, struct lane *lane, int start_second, int end_second)
{
    struct record record = {0};
    record_set(&record, SLOT_EARL_START, (union value){.integer = SKETCH_START_MS / 1000 + start_second});
    record_set(&record, SLOT_EARL_END, (union value){.integer = SKETCH_START_MS / 1000 + end_second});
    dataset_add(sketch->dataset, lane, RECORD_APPLICATION, &record, 0);
}

const struct job *sketch_job(struct sketch *sketch)
{
    view_close(&sketch->view);
    return view_open(&sketch->view, sketch->dataset, &sketch->selection, &sketch->error) ? sketch->view.jobs
                                                                                         : NULL;
}

struct thresholds sketch_thresholds(void)
{
    struct thresholds thresholds;
    thresholds_read(&thresholds, &(struct facts){0});
    thresholds.highest[SLOT_DC_POWER] = 1e5;
    return thresholds;
}
