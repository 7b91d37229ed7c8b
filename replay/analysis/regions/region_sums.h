/* What a job's lanes give to each region: the ledger's entries, cut at its edges, and the metrics. */
#ifndef EARVIZ_REGION_SUMS_H
#define EARVIZ_REGION_SUMS_H

#include "replay/analysis/ledger/energy.h"
#include "replay/analysis/ledger/power_series.h"
#include "replay/analysis/pass/lane_store.h"
#include "replay/analysis/regions/region_fit.h"

/* How a region got its part of an entry: as (nearly) all of it, by its fitted power, or by its time alone. */
enum region_split { SPLIT_DIRECT, SPLIT_FITTED, SPLIT_BY_TIME, REGION_SPLITS };

enum { REGION_METRICS = FIT_MOST_VALUES - 1 };

/* The first slot of each. The last is a metric of GPUs, and stands for their mean. */
extern const uint16_t region_metric_slots[REGION_METRICS];

/* Times are summed over nodes. */
struct region_sum {
    struct energy energy;
    double inclusive_j; /* with the regions inside it */
    double error_j;     /* from cutting entries */
    double split_s[REGION_SPLITS];
    double node_s, highest_w;
    size_t count, nodes;
    struct {
        double total, seconds;
    } metrics[REGION_METRICS];
};

struct region_sums {
    const struct regions *regions;
    struct region_sum *items;    /* by region */
    struct power_series *series; /* likewise */
    uint16_t slots[REGION_METRICS - 1 + WIDTH_GPU];
    struct lane_store store;
};

/* They are filled when the pass has run, which must be over all the job's lanes. */
void region_sums_add_to_pass(struct region_sums *sums, const struct regions *regions, struct pass *pass);
void region_sums_destroy(struct region_sums *sums);

#endif
