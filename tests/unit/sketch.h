/* Small datasets for the tests of the model: job 7, with times in seconds after SKETCH_START_MS. */
#ifndef EARVIZ_SKETCH_H
#define EARVIZ_SKETCH_H

#include "replay/analysis/thresholds.h"
#include "replay/model/view.h"

#define SKETCH_START_MS INT64_C(1767225600000)

struct sketch {
    struct selection selection;
    struct dataset *dataset;
    struct view view;
    struct error error;
};

void sketch_open(struct sketch *sketch);
void sketch_close(struct sketch *sketch);

struct lane *sketch_lane(struct sketch *sketch, uint32_t step, uint64_t app, const char *node);

/* A loop with a power, and a value for one more slot. */
void sketch_loop(struct sketch *sketch, struct lane *lane, double second, double power_w, unsigned slot,
                 double value);
void sketch_application(struct sketch *sketch, struct lane *lane, int start_second, int end_second);

/* Opens the view of the selection anew. NULL if it is empty. */
const struct job *sketch_job(struct sketch *sketch);

/* No rule is on, and a DC power above 100 kW is impossible. */
struct thresholds sketch_thresholds(void);

#endif
