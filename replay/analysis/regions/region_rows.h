/* The rows of --by region: one for each region of a job and one for its unmarked time. They add up to the
 * job. */
#ifndef EARVIZ_REGION_ROWS_H
#define EARVIZ_REGION_ROWS_H

#include "replay/analysis/pass/pass.h"
#include "replay/model/facts.h"
#include "replay/model/job/regions.h"

struct region_rows {
    ARRAY(struct facts) rows; /* in the order in which the regions first ran, and the unmarked time last */
    struct facts whole;
};

/* The values of energy_split. */
#define REGION_SPLIT_FITTED "least-squares"
#define REGION_SPLIT_BY_TIME "time"

void region_rows_compute(struct region_rows *rows, const struct job *job, const struct regions *regions,
                         struct pass_settings settings);
void region_rows_destroy(struct region_rows *rows);

#endif
